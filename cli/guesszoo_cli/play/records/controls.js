// Records at a live table: its rules, and the field for an estimate.
const { el, piece } = zoo;

const HINTS = {
  first: "Guess a number. First estimates are read out to everybody but score nothing, so you may even bluff.",
  second: "Now you have heard the others. Keep your number or change it: only this one counts.",
  answer: "The closest moves 3 spaces, the next 2, the rest 1. Exactly right moves 2 more.",
};

function estimateForm({ scene: { open }, you }, submit) {
  const kept = open.first?.[you].text;
  const field = el("input", {
    type: "text",
    id: "estimate",
    maxlength: 200,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    enterkeyhint: "send",
    placeholder: kept ? `Empty keeps ${kept}` : "1,200 or 1.2k or 3 million",
    "data-focus": true,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    submit(field.value);
  };
  const label = el(
    "label",
    { for: "estimate" },
    el("b", {}, `Your ${open.phase} estimate`),
    open.unit && ` in ${open.unit}`,
  );
  return el("form.estimate", { onsubmit }, label, field, el("button.main", {}, "Write it"));
}

zoo.controls.records = {
  pitch: "Race along the track by estimating record figures. Hear the others, then decide whom to believe.",
  emblem: () =>
    el(
      ".emblem.spaces",
      {},
      [36, 37, 38, 39].map((space, seat) => el("span", {}, seat < 3 ? piece(seat) : space)),
    ),
  rules: () => [
    [
      "A question is read",
      "Each card asks for a number, such as the length of the longest bridge. Two to six can play.",
    ],
    [
      "Write a first estimate",
      "Everybody writes in secret, and then all the numbers are read out. They score nothing.",
    ],
    ["Write a second estimate", "Keep yours, or follow somebody who seems to know. Then the answer is shown."],
    ["Move", `${HINTS.answer} Closeness is the plain difference, and equally close players share a place.`],
    [
      "Reach space 39",
      "That ends the game, and the furthest piece wins. Your last space gives you a title, from Village Champion to World Champion. Winners enter the high score list, where the fewest cards hold the record.",
    ],
    [
      "Type as you would write",
      "1,200 or 1.2k, 3 million, 4.5e6, or 2 km where metres are asked. A range is not allowed.",
    ],
  ],
  hint: ({ scene }) => HINTS[scene.open.phase],
  readyLabel: "Next card",
  idle: ({ stage }) =>
    el("p.waiting", {}, stage.moving ? "Written. Waiting for the others…" : "The next card is coming…"),
  ask: estimateForm,
};
