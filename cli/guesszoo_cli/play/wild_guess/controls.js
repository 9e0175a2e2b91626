// Wild Guess at a live table: its rules, and the buttons for a call or for a wild's target.
const { el, piece } = zoo;
const { face, back, blockCard, sign } = zoo.cards;

const CALLS = {
  color: { red: ["hearts", "diamonds"], black: ["spades", "clubs"] },
  suit: { hearts: ["hearts"], diamonds: ["diamonds"], spades: ["spades"], clubs: ["clubs"] },
};

/** Without `submit` the buttons are only shown, so that a finger can wait above them. */
function callButtons(ask, submit) {
  const buttons = Object.entries(CALLS[ask]).map(([call, suits]) => {
    const attributes = { "data-key": call[0], "aria-label": call, disabled: !submit, onclick: () => submit(call) };
    return el(
      "button.call",
      attributes,
      el("span", {}, suits.map(sign)),
      el("span", {}, el("u", {}, call[0]), call.slice(1)),
    );
  });
  // As at the terminal, a key of the wrong kind is a call too, and misses.
  const wrongKind = Object.keys(CALLS[ask === "color" ? "suit" : "color"]);
  const unseen =
    submit && wrongKind.map((call) => el("button", { hidden: true, "data-key": call[0], onclick: () => submit(call) }));
  return el(".calls", {}, buttons, unseen);
}

function targetButtons({ seats, you }, submit) {
  const button = ({ name }, seat) => {
    const key = String(seat + 1);
    return (
      seat !== you &&
      el(
        "button.call.target",
        { "data-key": key, onclick: () => submit(key) },
        el("span", {}, piece(seat), el("u", {}, key)),
        el("span", {}, name),
      )
    );
  };
  return el(".calls", {}, seats.map(button));
}

const nextAsk = ({ scene: { open }, you }) => (open.tops[you]?.endsWith("suit") ? "suit" : "color");

function hint({ scene: { open, own }, stage, you }) {
  if (!open.last_turn && !stage.moving)
    return "Get rid of all your cards to win. You may look at your bottom card: remember it, for it comes up last.";
  if (open.to_move !== you)
    return "Watch the cards. A pass pile later becomes a guess pile in the same order, so memory pays.";
  if (own.place === "top")
    return "Your pass pile was turned over, and you may look at its top card. That is the one you call now.";
  const why = open.tops[you]
    ? `The top of your pass pile says ${open.ask}`
    : "With an empty pass pile you call the color";
  return `Guess the top card of your face-down pile. ${why}. If you are right, you hand on as many cards as its number says.`;
}

zoo.controls.wild_guess = {
  pitch: "Call your next card before you see it, and pass cards on. Luck at first, and then memory.",
  emblem: () => el(".emblem.hand", {}, back(), face("hearts-3-suit"), face("wild-2-color"), face("spades-1-color")),
  rules: (seconds) => [
    [
      "Get rid of your cards",
      "You have a face-down guess pile, and may look at its bottom card once. The first player with no cards left wins. Two to four can play.",
      back(),
    ],
    [
      "Call your top card",
      `Call its color or its suit, whichever the top card of your face-up pass pile asks for; with none there, the color. ${seconds ? `You have ${seconds} seconds, and a late call or one of the wrong kind is a miss.` : "A call of the wrong kind is a miss."}`,
      face("diamonds-1-suit"),
    ],
    [
      "Turn it up",
      "It goes on your pass pile. If you were right, you lift as many cards as its number says, and put them on the next player's pass pile.",
      face("spades-3-color"),
    ],
    [
      "Blocks",
      "If the called card's suit is on that player's block card, the lifted cards are discarded instead.",
      blockCard(["hearts", "clubs"]),
    ],
    [
      "Wilds",
      "A wild makes any valid call right. You choose who gets its cards, and no block stops them.",
      face("wild-2-color"),
    ],
    [
      "Turn the pile over",
      "When your guess pile is empty, you look at the bottom card of your pass pile, and turn that pile over unshuffled. Everybody has seen those cards, so remember them.",
    ],
    ["Keys", "R and B call red and black; H, D, S and C call the suits; 1 to 4 choose who gets a wild's cards."],
  ],
  hint,
  readyLabel: "I have seen my bottom card",
  idle(view) {
    const { to_move: mover, choosing } = view.scene.open;
    let words = "Watch the cards";
    if (view.stage.moving) words = mover === view.you ? "Your move is made" : `${view.seats[mover].name} is to move`;
    else if (mover === view.you && !choosing) words = ["Get ready to call the ", el("b", {}, nextAsk(view))];
    return [el("p.prompt", {}, words), callButtons(nextAsk(view), null)];
  },
  ask(view, submit) {
    const { choosing, ask } = view.scene.open;
    if (choosing) return [el("p.prompt.now", {}, "A wild! Who gets the cards?"), targetButtons(view, submit)];
    return [el("p.prompt.now", {}, "Call the ", el("b", {}, ask), "!"), callButtons(ask, submit)];
  },
};
