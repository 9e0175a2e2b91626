// What every page uses. Each script is a module of its own, and they meet in `zoo`.
// Text reaches the page only through text nodes, so a name or a reply can never be markup.

const SVG = "http://www.w3.org/2000/svg";
// Each seat has a shape as well as a colour.
const SHAPES = [
  "M0-10A10 10 0 1 1 0 10A10 10 0 1 1 0-10Z",
  "M-8.5-8.5H8.5V8.5H-8.5Z",
  "M0-11 11 8.5H-11Z",
  "M0-11.5 11.5 0 0 11.5-11.5 0Z",
  "M0-12 3.7-4.6 11.6-3.5 5.8 2.2 7.2 10.2 0 6.3-7.2 10.2-5.8 2.2-11.6-3.5-3.7-4.6Z",
  "M-4-10.5H4V-4H10.5V4H4V10.5H-4V4H-10.5V-4H-4Z",
];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

/** Nested lists are flattened, and what is false or missing is left out. */
const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null);

/** `el("p.note", {title: "..."}, "text")` makes an element with classes, attributes and children. */
function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = fill(document.createElement(tag || "div"), attributes, children);
  node.classList.add(...classes.filter(Boolean));
  return node;
}

const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const show = (node, ...children) => node.replaceChildren(...present(children));
const shape = (seat) => svg("path", { d: SHAPES[seat], class: `shape seat-${seat}` });
const piece = (seat) => svg("svg", { viewBox: "-14 -14 28 28", class: "piece", "aria-hidden": "true" }, shape(seat));
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const prefersStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/**
 * A game's board inside `root`. Returns the function that draws a scene on it.
 *
 * A scene has `open`, `own` by seat, and perhaps `hidden`. A seat has a `name`, and perhaps `agent`, `away` and
 * `awaited`. `viewer` is a seat, or null. The game's own drawer returns what happened as a sentence.
 */
function board(game, root) {
  const stage = el(".board");
  const spoken = el("p.unseen", { "aria-live": "polite" });
  const draw = zoo.drawers[game](stage);
  const tags = [];
  let shown;
  root.prepend(stage, spoken);
  return (scene, { seats, viewer, live = false, animate = true }) => {
    seats.forEach(({ name, agent, away, awaited }, seat) => {
      const role = away ? "away; a stand-in plays" : (agent ?? (live && seat === viewer ? "you" : null));
      const dots = awaited && el("span.dots", { role: "img", "aria-label": "is thinking" }, el("i"), el("i"), el("i"));
      const words = el("span.words", {}, el("b", { title: name }, name), role && el("small", { title: role }, role));
      show((tags[seat] ??= el("span.tag")), piece(seat), words, dots);
    });
    const key = JSON.stringify([scene, viewer]);
    if (key === shown) return;
    shown = key;
    const names = seats.map((seat) => seat.name);
    spoken.textContent = draw(scene, { names, tags, viewer, animate: animate && !prefersStill() });
  };
}

globalThis.zoo = {
  data: JSON.parse(document.getElementById("data").textContent),
  drawers: {}, // by game: takes the board's element, and returns a function that draws a scene
  controls: {}, // by game, at a live table
  board,
  el,
  svg,
  show,
  shape,
  piece,
  plural,
};
