// The screens around a game: the start page, an invitation, the lobby, the rules, and what follows the end.
const { el, show, plural, controls, data } = zoo;

const field = (label, input) => el("label.field", {}, el("span", {}, label), input);
const option = (value, text, selected) => el("option", { value, selected }, text);

function nameField() {
  const input = el("input", {
    type: "text",
    maxlength: 24,
    required: true,
    autocomplete: "nickname",
    value: localStorage.name,
  });
  input.addEventListener("input", () => (localStorage.name = input.value));
  return { input, element: field("Your name", input) };
}

const whatIsSaved = () =>
  el(
    "p.soft.saved",
    {},
    el("b", {}, "What is saved. "),
    "The host keeps each finished game: the name that you give, your moves and how long each took, and a random id that " +
      "this browser reuses. A winner's name enters the high score list. No network address is saved, and no practice round.",
  );

const blindNote = () =>
  data.blind &&
  el(
    "p.soft",
    {},
    "These tables are blind: everybody plays under an animal's name, and nobody is told which seats are agents.",
  );

function showRules(game) {
  const step = ([heading, text, picture]) =>
    el("li", {}, el("div", {}, el("h3", {}, heading), el("p", {}, text)), picture);
  const dialog = el(
    "dialog.rules",
    { "aria-label": "The rules", onclose: () => dialog.remove() },
    el(
      ".top",
      {},
      el("h2", {}, `How to play ${data.games[game].title}`),
      el("button", { onclick: () => dialog.close() }, "Close"),
    ),
    el("ol", {}, controls[game].rules(data.seconds).map(step)),
  );
  document.body.appendChild(dialog).showModal();
}

const rulesButton = (game) => el("button", { type: "button", onclick: () => showRules(game) }, "Rules");
// In a tab of its own, so that a seat at a table is kept meanwhile.
const practiceLink = (game) => el("a.button", { href: `/#practice=${game}`, target: "_blank" }, "Practice round");

function grid(columns, rows) {
  const cells = (row) => row.map((cell, place) => el("td", { "data-column": columns[place] }, cell));
  return el(
    "table.grid",
    {},
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        columns.map((name) => el("th", { scope: "col" }, name)),
      ),
    ),
    el(
      "tbody",
      {},
      rows.map((row) => el("tr", {}, cells(row))),
    ),
  );
}

function scoreList(players, entries) {
  const place = ({ cards }) => 1 + entries.findIndex((other) => other.cards === cards);
  const rows = entries.map((entry) => [`${place(entry)}.`, entry.name, plural(entry.cards, "card"), entry.day]);
  return el(
    ".scores",
    {},
    el("h3", {}, `${players} players`),
    rows.length ? grid(["Place", "Name", "Cards", "Day"], rows) : el("p.soft", {}, "No entries yet."),
  );
}

function highScores(game, sections, filled = Object.entries(sections).filter(([, entries]) => entries.length)) {
  return el(
    "section.panel",
    {},
    el("h2", {}, `The eternal high score list of ${data.games[game].title}`),
    el(
      ".sections",
      {},
      filled.map(([players, entries]) => scoreList(players, entries)),
    ),
    !filled.length && el("p.soft", {}, "No entries yet. Win a game to enter; the fewest cards hold the record."),
    data.blind &&
      el(
        "p.soft",
        {},
        "New entries show once the host has restarted the table, since they would tell who was a person.",
      ),
  );
}

function offer(game, name, open) {
  const { title, usual, opponents } = data.games[game];
  const seats = el(
    "select",
    { onchange: listAgents },
    Object.keys(opponents).map((size) => option(size, size, size == usual)),
  );
  const agents = el("select");
  const agentsField = field("Empty seats go to", agents);
  function listAgents() {
    const names = opponents[seats.value];
    show(
      agents,
      names.length !== 1 && option("", "a mix of the agents"),
      names.map((label, place) => option(place, label)),
    );
    agentsField.hidden = data.blind;
  }
  listAgents();
  const order = () => ({
    game,
    players: Number(seats.value),
    opponent: agents.value === "" ? null : Number(agents.value),
  });
  return el(
    "section.panel.offer",
    { "aria-label": title },
    controls[game].emblem(),
    el("h2", {}, title),
    el("p", {}, controls[game].pitch),
    el(".choices", {}, field("Seats", seats), agentsField),
    el(
      ".row",
      {},
      el(
        "button.main",
        { onclick: () => name.reportValidity() && open({ ...order(), name: name.value }) },
        "Open a table",
      ),
      el("button", { onclick: () => open({ game, practice: true }) }, "Practice round"),
      rulesButton(game),
    ),
  );
}

function home(scores, open) {
  const name = nameField();
  return el(
    "main.page",
    {},
    el(
      ".welcome",
      {},
      el("div", {}, el("h1", {}, "guesszoo"), el("p", {}, "Two guessing games, for you, your friends and the agents.")),
      name.element,
    ),
    blindNote(),
    el(
      ".offers",
      {},
      Object.keys(data.games).map((game) => offer(game, name.input, open)),
    ),
    Object.entries(scores).map(([game, sections]) => highScores(game, sections)),
    whatIsSaved(),
  );
}

const card = (...parts) => el("main.page.narrow", {}, el("section.panel", {}, parts));

function notice(heading, text, ...more) {
  return card(
    el("h1", {}, heading),
    el("p", {}, text),
    el(".row", {}, more, el("a.button", { href: "/" }, "To the start page")),
  );
}

function invitation({ game, players, phase }, join) {
  const { title } = data.games[game];
  if (phase === "over")
    return notice(
      title,
      "This game is over.",
      el("a.button.main", { href: `${location.pathname}/replay` }, "Watch the replay"),
    );
  if (phase !== "lobby") return notice(title, "This game has begun without you.");
  const name = nameField();
  const onsubmit = (event) => {
    event.preventDefault();
    join(name.input.value);
  };
  return card(
    controls[game].emblem(),
    el("h1", {}, `Join a game of ${title}`),
    el("p", {}, `${controls[game].pitch} This table has ${players} seats.`),
    el("form.joining", { onsubmit }, name.element, el("button.main", {}, "Take a seat")),
    el(".row", {}, rulesButton(game), practiceLink(game)),
    blindNote(),
    whatIsSaved(),
  );
}

const isLocal = (address) => /^https?:\/\/(127\.|\[::1\]|localhost)/.test(address);

function lobby({ id, game, players, joined, blind }, start, leave) {
  const address = isLocal(location.origin) ? data.link : location.origin;
  const link = el("input", { type: "text", readonly: true, value: `${address}/t/${id}`, onfocus: () => link.select() });
  const copy = el("button", {}, "Copy");
  copy.addEventListener("click", () => {
    link.select();
    document.execCommand("copy"); // the newer clipboard is closed to pages on plain HTTP
    copy.textContent = "Copied";
  });
  const seat = (_, place) => el(`li.${joined[place] ? "" : "empty"}`, {}, joined[place] ?? "Empty: an agent will play");
  return card(
    controls[game].emblem(),
    el("h1", {}, `${data.games[game].title} for ${players}`),
    blind
      ? el("p", {}, "You have a seat. Who else has joined is not shown, so agree with your friends when to start.")
      : el("ul.joined", { "aria-live": "polite" }, Array.from({ length: players }, seat)),
    el(".joining", {}, field("Friends join by this link", link), copy),
    isLocal(address) &&
      el(
        "p.soft",
        {},
        "It works on this computer only. For other devices, the host runs ",
        el("code", {}, "guesszoo serve --host 0.0.0.0"),
      ),
    el("button.main", { onclick: start, "data-focus": true }, "Start the game"),
    el(".row", {}, rulesButton(game), practiceLink(game), el("button", { onclick: leave }, "Leave")),
    blindNote(),
  );
}

function ending({ id, game, you, practice, ending }, again) {
  const replay = `/t/${id}/replay`;
  const kept = practice
    ? "That was the practice round; it is not saved."
    : ending.saved
      ? "The game is saved."
      : "The game could not be saved; tell the host.";
  return el(
    ".panel",
    {},
    el("p", {}, kept, ending.entered && " You have entered the high score list."),
    el(
      ".row",
      {},
      el("a.button.main", { href: `${replay}#seat=${you}`, target: "_blank", "data-focus": true }, "Watch the replay"),
      el("a.button", { href: replay, download: `${game}.html` }, "Download it"),
      el("button", { onclick: again }, practice ? "Practice again" : "Play again"),
      el("a.button", { href: "/" }, "Start page"),
    ),
  );
}

function afterwards({ game, players, practice, ending }, comparison) {
  return [
    comparison &&
      el(
        "section.panel.comparison",
        {},
        el("h2", {}, "You and an agent"),
        el("p", {}, comparison.summary),
        grid(comparison.columns, comparison.rows),
      ),
    !practice && ending.scores && highScores(game, ending.scores, [[players, ending.scores[players]]]),
  ];
}

zoo.screens = { home, invitation, lobby, notice, ending, afterwards, rulesButton };
