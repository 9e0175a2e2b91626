// Draws Wild Guess: each seat's two piles and block card, and the cards as they are turned up and handed on.
const { el, svg, show, plural } = zoo;

const SIGNS = {
  hearts:
    "M12 22C4 15 1.5 11.5 1.5 7.8 1.5 4.7 3.9 2.5 6.8 2.5 9 2.5 11 3.8 12 6 13 3.8 15 2.5 17.2 2.5 20.1 2.5 22.5 4.7 22.5 7.8 22.5 11.5 20 15 12 22Z",
  diamonds: "M12 1Q16 7 21 12Q16 17 12 23Q8 17 3 12Q8 7 12 1Z",
  spades:
    "M12 1C5 7.5 2 10.3 2 13.8 2 16.5 4 18.3 6.5 18.3 8.4 18.3 10 17.4 11 16 10.8 19 10 21 8 23H16C14 21 13.2 19 13 16 14 17.4 15.6 18.3 17.5 18.3 20 18.3 22 16.5 22 13.8 22 10.3 19 7.5 12 1Z",
  clubs:
    "M12 1.5A4.8 4.8 0 0 0 8.6 9.7 4.8 4.8 0 1 0 11 16C10.8 19 10 21 8 23H16C14 21 13.2 19 13 16A4.8 4.8 0 1 0 15.4 9.7 4.8 4.8 0 0 0 12 1.5Z",
  wild: "M12 1 15.2 8.2 23 9 17.2 14.3 18.8 22 12 18 5.2 22 6.8 14.3 1 9 8.8 8.2Z",
};
const TURNING_MS = 420;
const LOOKING_MS = 380; // between turning a card up and lifting it
const LIFTING_MS = 480;

const sign = (suit) =>
  svg("svg", { viewBox: "0 0 24 24", class: `sign ${suit}`, "aria-hidden": "true" }, svg("path", { d: SIGNS[suit] }));

/** A card is named as in a deck file: "hearts-2-suit", "wild-2-color" or "wild-clubs-1-color". */
function readCard(name) {
  const parts = name.split("-");
  const [kinds, number, ask] = [parts.slice(0, -2), parts.at(-2), parts.at(-1)];
  return { kinds, number, ask, words: `${kinds.join(" ")} ${number}` };
}

function face(name) {
  const { kinds, number, ask, words } = readCard(name);
  const parts = [el("b.number", {}, number), el("span.signs", {}, kinds.map(sign)), el(`span.ask.${ask}`, {}, ask)];
  return el(`.card.face.${kinds.at(-1)}`, { role: "img", "aria-label": `${words}, asks for the ${ask}` }, parts);
}

const back = () => el(".card.back");

function blockCard(suits) {
  return el(".card.block", { role: "img", "aria-label": `blocks ${suits.join(" and ")}` }, suits.map(sign));
}

function pile(label, count, top) {
  const stack = el(".stack", { style: { "--depth": Math.min(Math.max(count - 1, 0), 12) } }, count > 0 && top);
  return { stack, element: el(".pile", {}, stack, el("span.caption", {}, el("b", {}, count), ` ${label}`)) };
}

function narrate(open, names) {
  const turn = open.last_turn;
  if (!turn) return ["The cards are dealt.", "Each player may look at the bottom card of their guess pile."];
  const card = readCard(turn.card).words.replaceAll(" ", "\u00a0");
  const call = turn.call ? `calls ${turn.call} and ` : turn.call === null ? "makes no call that counts, and " : "";
  const fate = !turn.hit
    ? "A miss: it stays on the pass pile."
    : open.choosing
      ? "Right! A wild goes wherever its player likes."
      : turn.blocked
        ? `Right! ${names[turn.target]} blocks, so ${plural(turn.lifted, "card")} ${turn.lifted > 1 ? "are" : "is"} discarded.`
        : `Right! ${plural(turn.lifted, "card")} to ${names[turn.target]}.`;
  return [
    `${names[turn.seat]} ${call}turns up ${card}.`,
    fate + (turn.turned_over ? " The pass pile is turned over." : ""),
  ];
}

const verdict = (open, names) =>
  open.winner != null
    ? `${names[open.winner]} has no cards left, and wins`
    : open.truncated && "The turn limit is reached: nobody wins";

/** Lay the table out. Returns the piles' elements, between which cards can then be moved. */
function paint(felt, { open, own, hidden }, { names, tags, viewer }, lines) {
  const over = verdict(open, names);
  const piles = { guess: [], pass: [] };
  const places = names.map((_, seat) => {
    const guess = pile("guess", open.guess[seat], back());
    const passed = pile("pass", open.pass[seat], open.tops[seat] && face(open.tops[seat]));
    piles.guess.push(guess.stack);
    piles.pass.push(passed.stack);
    const block = el(".pile.aside", {}, blockCard(open.blocks[seat]), el("span.caption", {}, "blocks"));
    const { peek, place } = (!over && !hidden && own[seat]) || {};
    const peeked = peek && el(".pile.peek", {}, face(peek), el("span.caption", {}, `${place} card`));
    const faceDown = hidden?.guess[seat].map((name) => {
      const { kinds, number, words } = readCard(name);
      return el("li", { "aria-label": words }, kinds.map(sign), number);
    });
    const moves = seat === open.to_move && !over;
    return el(
      `section.place.${moves ? "moves" : ""}.${seat === open.winner ? "won" : ""}`,
      { "aria-label": names[seat] },
      el(".owner", {}, tags[seat], el("span.total", { title: "cards left" }, open.guess[seat] + open.pass[seat])),
      el(".piles", {}, peeked, guess.element, passed.element, block),
      faceDown && el("ol.face-down", { "aria-label": "The guess pile, from the top" }, faceDown),
      moves && el("span.flag", {}, open.choosing ? "chooses" : `calls the ${open.ask}`),
    );
  });
  const discards = pile("discarded", open.discarded, back());
  piles.discards = discards.stack;
  const nearest = viewer ?? 0; // the others follow clockwise
  const rivals = names.slice(1).map((_, place) => places[(nearest + 1 + place) % names.length]);
  const story = el(".story", {}, over && el("h2", {}, over), el("p", {}, lines[0]), el("p", {}, el("b", {}, lines[1])));
  show(
    felt,
    el(`.rivals.of-${rivals.length}`, {}, rivals),
    el(".middle", {}, discards.element, story),
    el(".near", {}, places[nearest]),
  );
  return piles;
}

/** Send a card from one pile to another, above the table. */
function fly(felt, card, from, to, { duration, delay = 0, flips = false }) {
  const [table, start, end] = [felt, from, to].map((node) => node.getBoundingClientRect());
  const at = (box) =>
    `translate(${box.left - table.left}px, ${box.top - table.top}px) scale(${box.width / start.width})`;
  const flyer = el(".flyer", { "aria-hidden": "true", style: { "--card": `${start.width}px` } }, card);
  felt.append(flyer);
  if (flips)
    card.animate({ transform: ["scaleX(0.05) translateY(0)", "scale(1.15) translateY(-8%)", "none"] }, duration);
  return flyer.animate({ transform: [at(start), at(end)] }, { duration, delay, easing: "ease-in-out", fill: "both" })
    .finished;
}

zoo.drawers.wild_guess = (root) => {
  const felt = root.appendChild(el(".felt"));
  let before;

  /** The turn is shown in steps, which stop as soon as another scene is drawn. */
  async function actOut(scene, seating, earlier, lines) {
    const { open } = scene;
    const turn = open.last_turn;
    const changed = (list, value) => list.map((old, seat) => (seat === turn.seat ? value(old) : old));
    const between = (open, told) => paint(felt, { ...earlier, open }, seating, told);
    let turned = earlier.open;
    if (!turned.choosing) {
      turned = { ...turned, guess: changed(turned.guess, (size) => size - 1) };
      const piles = between(turned, [lines[0], ""]);
      await fly(felt, face(turn.card), piles.guess[turn.seat], piles.pass[turn.seat], {
        duration: TURNING_MS,
        flips: true,
      });
      if (before !== scene) return;
      turned = {
        ...turned,
        pass: changed(turned.pass, (size) => size + 1),
        tops: changed(turned.tops, () => turn.card),
      };
    }
    if (turn.lifted) {
      // Only the called card is drawn face up. The ones beneath it are for the players to remember.
      const left = {
        pass: changed(turned.pass, (size) => size - turn.lifted),
        tops: changed(turned.tops, () => open.tops[turn.seat]),
      };
      const piles = between({ ...turned, ...left }, lines);
      const cards = [...Array.from({ length: Math.min(turn.lifted, 4) - 1 }, () => el(".card.face")), face(turn.card)];
      const to = turn.blocked ? piles.discards : piles.pass[turn.target];
      const timing = (place) => ({ duration: LIFTING_MS, delay: LOOKING_MS + 60 * place });
      await Promise.all(cards.map((card, place) => fly(felt, card, piles.pass[turn.seat], to, timing(place))));
      if (before !== scene) return;
    }
    const piles = paint(felt, scene, seating, lines);
    if (turn.turned_over) {
      await fly(felt, back(), piles.pass[turn.seat], piles.guess[turn.seat], { duration: TURNING_MS, flips: true });
      if (before === scene) paint(felt, scene, seating, lines);
    }
  }

  return (scene, seating) => {
    const [earlier, { open }] = [before, scene];
    const lines = narrate(open, seating.names);
    const follows =
      earlier &&
      (open.choosing
        ? !earlier.open.choosing && open.turns === earlier.open.turns
        : open.turns === earlier.open.turns + 1);
    before = scene;
    if (seating.animate && follows && !document.hidden) actOut(scene, seating, earlier, lines);
    else paint(felt, scene, seating, lines);
    return [...lines, verdict(open, seating.names) || ""].join(" ");
  };
};

zoo.cards = { face, back, blockCard, sign };
