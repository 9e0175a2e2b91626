// Draws Records: the track with its pieces, the question card, and everybody's estimates.
const { el, svg, show, shape, piece, plural } = zoo;

const STRAIGHT = 470; // the track winds down in straight rows, joined by half circles
const RADIUS = 38;
const WIDTH = 60;
const HOP_MS = 190;
const READING_MS = 220; // between two estimates, as they are read out
const ZONES = ["#f6efdc", "#dfebc6", "#c4e2df", "#cfd6f2", "#f2cdbb", "#f3c75b"]; // a colour for each title

/** The geometry of a track with this many spaces. */
function course(spaces) {
  const rows = Math.ceil(spaces / 10);
  const leg = STRAIGHT + Math.PI * RADIUS;
  const step = (rows * leg - Math.PI * RADIUS) / spaces;
  // The point that lies `along` spaces from the beginning, and `across` to one side of the middle.
  function at(along, across = 0) {
    const row = Math.min(Math.floor((along * step) / leg), rows - 1);
    const gone = along * step - row * leg;
    const angle = Math.max(gone - STRAIGHT, 0) / RADIUS;
    const reach = RADIUS + (row % 2 ? -across : across);
    const x = Math.min(gone, STRAIGHT) + reach * Math.sin(angle);
    return [row % 2 ? STRAIGHT - x : x, (2 * row + 1) * RADIUS - reach * Math.cos(angle)];
  }
  function outline(space) {
    const along = [0, 1, 2, 3, 4, 5, 6, 7, 8].map((part) => space + part / 8);
    return [...along.map((a) => at(a, WIDTH / 2)), ...along.reverse().map((a) => at(a, -WIDTH / 2))].join(" ");
  }
  const side = rows > 1 ? RADIUS + WIDTH / 2 + 6 : 24;
  return { at, outline, box: [-side, -WIDTH / 2 - 8, STRAIGHT + 2 * side, 2 * RADIUS * (rows - 1) + WIDTH + 18] };
}

function makeTrack(titles, seats) {
  const { at, outline, box } = course(titles.length);
  const finish = titles.length - 1;
  const names = [...new Set(titles)];
  const colour = (name) => (name === titles[finish] ? ZONES.at(-1) : ZONES[names.indexOf(name)]);
  const spaces = titles.map((name, space) => svg("polygon", { points: outline(space), fill: colour(name) }));
  const labels = titles.map((_, space) => {
    const [x, y] = at(space + 0.5);
    const word = space === 0 ? "START" : space === finish ? "FINISH" : null;
    return svg("text", { x, y, class: word ? "end" : null }, word ?? space);
  });
  const pieces = Array.from({ length: seats }, (_, seat) => svg("g", { class: "runner" }, shape(seat)));
  const picture = svg(
    "svg",
    { viewBox: box.join(" "), role: "img" },
    svg("g", { class: "spaces" }, spaces),
    labels,
    pieces,
  );
  const legend = names.map((name) => {
    const swatch = el("i", { style: { background: colour(name) } });
    return el("li", {}, swatch, el("b", {}, `${titles.indexOf(name)}+`), name.replace(" Champion", ""));
  });

  /** Pieces on one space stand in a ring, and are a little smaller. */
  function stance(seat, positions) {
    const space = Math.min(positions[seat], finish);
    const together = positions.flatMap((other, who) => (Math.min(other, finish) === space ? [who] : []));
    const angle = (2 * Math.PI * together.indexOf(seat)) / together.length - 0.75 * Math.PI;
    const reach = together.length === 1 ? 0 : 11 + 1.3 * together.length;
    const [x, y] = at(space + 0.5);
    const size = together.length === 1 ? 1.75 : together.length < 5 ? 1.3 : 1.05;
    return {
      transform: `translate(${x + reach * Math.cos(angle)}px, ${y + reach * Math.sin(angle)}px) scale(${size})`,
    };
  }

  function place(positions, before, delay) {
    pieces.forEach((runner, seat) => {
      for (const animation of runner.getAnimations()) animation.cancel();
      runner.style.transform = stance(seat, positions).transform;
      if (!before) return;
      const hops = [stance(seat, before)];
      for (let space = before[seat]; space < Math.min(positions[seat], finish); space++) {
        const [[x, y], [landX, landY]] = [at(space + 1), at(space + 1.5)];
        hops.push({ transform: `translate(${x}px, ${y - 14}px) scale(2)` });
        hops.push({ transform: `translate(${landX}px, ${landY}px) scale(1.6)` });
      }
      hops.push(stance(seat, positions));
      runner.animate(hops, { duration: (HOP_MS * hops.length) / 2, delay, fill: "backwards" });
    });
  }
  return {
    element: el(".track", {}, picture, el("ul.legend", { "aria-label": "Champions' titles" }, legend)),
    picture,
    place,
  };
}

/** Places on a line, in per cent. It is linear, as the scoring is, unless the numbers lie more than 40 times apart. */
function numberLine(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const scale = low > 0 && high / low > 40 ? Math.log : (value) => value;
  return (value) => (low === high ? 50 : 3 + (94 * (scale(value) - scale(low))) / (scale(high) - scale(low)));
}

/** One seat's way from the first estimate (a ring) to the second (its piece), beside the answer (a stroke). */
function lane(open, seat, at) {
  const [first, second] = [open.first?.[seat].value, open.second?.[seat].value];
  const mark = (selector, value, ...inside) =>
    value != null && el(selector, { style: { left: `${at(value)}%` } }, inside);
  const ends = first != null && second != null && [at(first), at(second)].sort((a, b) => a - b);
  const way = ends && el("i.way", { style: { left: `${ends[0]}%`, width: `${ends[1] - ends[0]}%` } });
  const marks = [mark("i.truth", open.answer?.value), way, mark("i.ring", first), mark("i.at", second, piece(seat))];
  return el(`.lane.seat-${seat}`, { "aria-hidden": "true" }, marks);
}

function estimates({ open, own }, { tags, viewer }, fresh) {
  const values = [open.first, open.second, open.answer].flat().map((each) => each?.value);
  const at = numberLine(values.filter((value) => value != null));
  const cell = (kind, ...inside) => el(`span.${kind}`, { role: "cell" }, inside);
  const rows = tags.map((tag, seat) => {
    const turn = (seat - open.reader + tags.length) % tags.length; // the reader's number is read out first
    const readOut = (round) => el(`span.${fresh === round ? "fresh" : ""}`, {}, open[round][seat].text);
    const hunch = own[seat]?.hunch && el("small.hunch", {}, `hunch ${own[seat].hunch}`);
    return el(
      `.entry.${seat === viewer ? "own" : ""}`,
      { role: "row", style: { "--delay": `${turn * READING_MS}ms` } },
      cell("who", tag),
      cell("first", open.first ? readOut("first") : !hunch && "·", hunch),
      cell("second", open.second ? readOut("second") : "·"),
      cell(
        "space",
        open.points && el(`b.gain.by-${open.points[seat]}.${fresh ? "fresh" : ""}`, {}, `+${open.points[seat]}`),
        open.positions[seat],
      ),
      lane(open, seat, at),
    );
  });
  const headings = Object.entries({ who: "Player", first: "First", second: "Second", space: "Space" });
  return [
    el(
      ".entry.head",
      { role: "row" },
      headings.map(([kind, word]) => el(`span.${kind}`, { role: "columnheader" }, word)),
    ),
    rows,
  ];
}

const amount = (text, { unit }) => `${text} ${unit}`.trim();

function questionCard({ open, hidden }, names) {
  const round = open.phase === "first" ? "First estimates" : "Second estimates: these count";
  const foot = open.answer
    ? el("p.answer", {}, el("small", {}, "The answer"), el("b", {}, amount(open.answer.text, open)))
    : el("p.round", {}, round, hidden?.answer && el("b", {}, `Hidden answer: ${amount(hidden.answer, open)}`));
  return [el("p.heading", {}, `Card ${open.card} · read by ${names[open.reader]}`), el("h2", {}, open.question), foot];
}

function narrate(open, names) {
  const read = (numbers) => numbers.map((number, seat) => `${names[seat]} ${number.text}`).join(", ");
  if (open.phase === "first") return `Card ${open.card}. ${open.question}`;
  if (open.phase === "second") return `First estimates: ${read(open.first)}.`;
  const moves = open.points.map((points, seat) => `${names[seat]} moves ${plural(points, "space")}`).join(", ");
  return `Second estimates: ${read(open.second)}. The answer is ${amount(open.answer.text, open)}. ${moves}.`;
}

zoo.drawers.records = (root) => {
  const card = el(".question");
  const sheet = el(".estimates", { role: "table", "aria-label": "Estimates" });
  const result = el(".titles");
  let track, before;
  return (scene, seating) => {
    const { open } = scene;
    const { names, animate } = seating;
    if (!track)
      root.append((track = makeTrack(open.titles, names.length)).element, card, el(".sheet", {}, result, sheet));
    const advanced = animate && before?.card === open.card && before.phase !== open.phase;
    const fresh = advanced && { second: "first", answer: "second" }[open.phase];
    track.place(open.positions, fresh === "second" && before.positions, names.length * READING_MS + 300);
    track.picture.setAttribute(
      "aria-label",
      names.map((name, seat) => `${name} is on space ${open.positions[seat]}`).join(", "),
    );
    show(card, questionCard(scene, names));
    show(sheet, estimates(scene, seating, fresh));
    if (animate && before?.card !== open.card) {
      card.animate(
        { transform: ["translateX(3rem) rotateY(80deg)", "none"], opacity: [0, 1] },
        { duration: 420, easing: "ease-out" },
      );
    }

    const won = open.winners.map((seat) => names[seat]).join(" and ");
    const verdict =
      won && `${won} ${open.winners.length > 1 ? "share the win" : "wins"} after ${plural(open.card, "card")}`;
    const title = (seat) => open.titles[Math.min(open.positions[seat], open.titles.length - 1)];
    const ranked = names.map((_, seat) => seat).sort((a, b) => open.positions[b] - open.positions[a]);
    show(
      result,
      el("h2", {}, verdict),
      el(
        "ul",
        {},
        ranked.map((seat) => el("li", {}, piece(seat), el("b", {}, names[seat]), title(seat))),
      ),
    );
    result.hidden = !won;
    before = open;
    return `${narrate(open, names)} ${verdict}`;
  };
};
