// A recorded game: step, scrub or play it, as one seat saw it or as a spectator.
const { el, svg, show, piece, board, data } = zoo;
const { frames, seats } = data;
const names = seats.map((seat) => seat.name);

const FRAME_MS = 2000;
const ICONS = {
  start: "M5 5h3v14H5zM20 5v14L9 12z",
  back: "M15.5 4 7.5 12l8 8 2.1-2.1-5.9-5.9 5.9-5.9z",
  play: "M7 4v16l13-8z",
  pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  forward: "M8.5 4l8 8-8 8-2.1-2.1 5.9-5.9-5.9-5.9z",
  end: "M16 5h3v14h-3zM4 5v14l11-7z",
};
const icon = (name) =>
  svg("svg", { viewBox: "0 0 24 24", class: "icon", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
const button = (name, label, onclick) => el("button", { "aria-label": label, title: label, onclick }, icon(name));

const last = frames.length - 1;
const losing = frames.findIndex((frame) => frame.remarks.some((remark) => remark.lost));
const askedSeat = Number(new URLSearchParams(location.hash.slice(1)).get("seat") ?? NaN);
let viewer = askedSeat in names ? askedSeat : null;
let at = 0;
let timer = null;

const notes = el(".side");
const game = el(`main.game.replay.${data.game}`, {}, notes);
const draw = board(data.game, game);
const counter = el("span.counter");
const slider = el("input", {
  type: "range",
  min: 0,
  max: last,
  "aria-label": "Move",
  oninput: () => step(slider.valueAsNumber),
});
const playButton = el("button.main", { onclick: () => (timer ? pause() : play()) });
const views = el(
  "select",
  { "aria-label": "View", onchange: () => ((viewer = views.value === "" ? null : Number(views.value)), go(at)) },
  el("option", { value: "" }, "Spectator"),
  names.map((name, seat) => el("option", { value: seat, selected: seat === viewer }, `Seat ${seat + 1}: ${name}`)),
);

function chance([move, share]) {
  const bar = el("i", { style: { width: `${100 * share}%` } });
  return el("li", {}, bar, el("span", {}, move), el("b", {}, share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`));
}

/** What a seat was thinking is hidden in another seat's view. */
function note({ seat, chances, replies, forfeited, stand_in: standIn, lost }) {
  const open = viewer === null || viewer === seat;
  const parts = [
    lost && el("p.lost", {}, `The losing move: until this one, ${names[seat]} could force ${lost}.`),
    forfeited && el("p", {}, "This move was forfeited."),
    standIn && el("p", {}, `The stand-in ${standIn} made this move.`),
    open && chances && el("ol.chances", { "aria-label": "The network's chances" }, chances.map(chance)),
    open && replies?.map((reply) => el("pre.reply", { tabindex: 0, "aria-label": "The model's reply" }, reply)),
  ].filter(Boolean);
  const about = open && (chances ? "its chances" : replies && "its reply");
  const heading = el("span.tag", {}, piece(seat), el("b", {}, names[seat]), about && el("small", {}, about));
  return parts.length > 0 && el(`.panel.note.seat-${seat}`, {}, heading, parts);
}

function go(to) {
  const from = at;
  at = Math.max(0, Math.min(to, last));
  const { open, own, hidden, remarks } = frames[at];
  const scene = viewer === null ? { open, own, hidden } : { open, own: { [viewer]: own[viewer] } };
  draw(scene, { seats, viewer, animate: at === from + 1 });
  const about =
    viewer === null
      ? "A spectator also sees what is hidden from the players."
      : `This is what ${names[viewer]} could see.`;
  show(notes, remarks.map(note), el("p.soft.about", {}, about));
  slider.value = at;
  counter.textContent = `${at} / ${last}`;
  if (at === last) pause();
}

function step(to) {
  pause();
  go(to);
}

function setPlaying(handle) {
  clearInterval(timer);
  timer = handle;
  show(playButton, icon(timer ? "pause" : "play"));
  playButton.setAttribute("aria-label", timer ? "Pause" : "Play");
}

const pause = () => setPlaying(null);

function play() {
  setPlaying(setInterval(() => go(at + 1), FRAME_MS));
  go(at === last ? 0 : at + 1);
}

document.addEventListener("keydown", (event) => {
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
  if (event.target.matches("select, input") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (to !== undefined) step(to);
  else if (event.key === " " && !event.target.matches("button")) playButton.click();
  else return;
  event.preventDefault();
});

document.body.append(
  el("header.bar", {}, el("h1", {}, data.title, el("small", {}, "replay")), views),
  game,
  el(
    "footer.transport",
    {},
    el(
      ".row",
      {},
      button("start", "To the start", () => step(0)),
      button("back", "Step back", () => step(at - 1)),
      playButton,
      button("forward", "Step forward", () => step(at + 1)),
      button("end", "To the end", () => step(last)),
      losing >= 0 && el("button", { onclick: () => step(losing) }, "Losing move"),
    ),
    el(".scrubber", {}, slider, counter),
  ),
);
pause();
go(0);
