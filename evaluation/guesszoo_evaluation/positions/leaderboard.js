// The leaderboard of positions: the table, and each agent's worst answers beside its best.

const { data, el } = zoo;

function tableRow({ score, cells: [name, ...figures], marks }) {
  const bar = el("span.meter", { style: { "--share": `${100 * score}%` } });
  const notes = marks.map((mark) => el("small.mark", {}, mark));
  return el("tr", {}, el("th", { scope: "row" }, name, bar, notes), figures.map((figure) => el("td", {}, figure.replace("+/-", "±"))));
}

function example({ position, skill, score, answer, best_answer: best, reply }) {
  const given = answer ?? "A forfeit or illegal move";
  return el(
    "details",
    {},
    el("summary", {}, el("b", {}, `${Math.round(100 * score)}%`), ` ${given}; the best is ${best} `, el("span.soft", {}, `${skill}, ${position}`)),
    el("pre", {}, data.prompts[position]),
    reply != null && [el("h4", {}, "Reply"), el("pre", {}, reply)],
  );
}

function answers({ cells: [name], examples }) {
  const sides = Object.entries(examples).map(([label, own]) => el("div", {}, el("h3", {}, `${label}s`), own.map(example)));
  return sides.length > 0 && el("section.panel", {}, el("h2", {}, name), el(".sides", {}, sides));
}

const head = el("tr", {}, data.columns.map((column) => el("th", { scope: "col" }, column)));
const table = el("table", {}, el("thead", {}, head), el("tbody", {}, data.rows.map(tableRow)));
document.body.append(
  el(
    "main",
    {},
    el("h1", {}, data.title),
    el("section.panel", {}, el(".scrolls", { tabindex: 0 }, table), el("p.soft", {}, data.note.replace("+/-", "±"))),
    data.rows.map(answers),
  ),
);
