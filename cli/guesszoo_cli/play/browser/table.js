// The connection to the server, the game in play, and its clock.
const { el, show, board, controls, screens, data } = zoo;

const RECONNECT_MS = 1000;
const KEPT_SEATS = 20;

const root = el(".root");
const alertBox = el("p.alert", { role: "alert" });
const offline = el("p.alert", { role: "status", hidden: true }, "The connection is lost. Trying again…");
document.body.append(el(".alerts", {}, offline, alertBox), root);

let socket;
let screen; // the name of what is shown
let game; // the parts of the game's screen, while it is shown
let pending; // the latest move, which is sent again if the connection broke before the server had it

// A seat's token stays in this browser and is no cookie, so no other site's request can carry it.
const tokens = () => JSON.parse(localStorage.tokens ?? "{}");
const tableId = () => location.pathname.match(/^\/t\/([\w-]+)/)?.[1];
localStorage.visitor ??= crypto.getRandomValues(new Uint32Array(5)).join("-");

function send(type, fields = {}) {
  alertBox.textContent = "";
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type, ...fields }));
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`);
  socket.onmessage = (event) => {
    const message = JSON.parse(event.data);
    HANDLERS[message.type](message);
  };
  socket.onclose = () => {
    offline.hidden = false;
    setTimeout(connect, RECONNECT_MS);
  };
}

function present(name, ...parts) {
  game?.stopClock();
  [screen, game] = [name, null];
  show(root, parts);
  focusIn(root);
}

/** On a touch screen, focus would bring up the keyboard and hide the table. */
function focusIn(part) {
  if (matchMedia("(pointer: fine)").matches && !document.querySelector("dialog"))
    part.querySelector("[data-focus]")?.focus({ preventScroll: true });
}

function openTable(order) {
  send("open", { players: 0, name: localStorage.name?.trim() || "Guest", visitor: localStorage.visitor, ...order });
}

function leave() {
  send("leave");
  location.href = "/";
}

const HANDLERS = {
  welcome({ scores }) {
    offline.hidden = true;
    const practice = new URLSearchParams(location.hash.slice(1)).get("practice");
    if (tableId()) {
      send("visit", { table: tableId(), token: tokens()[tableId()] ?? "" });
      screen = "visiting";
    } else if (practice in data.games) openTable({ game: practice, practice: true });
    else if (screen !== "home") present("home", screens.home(scores, openTable));
  },
  invitation(table) {
    present(
      "invitation",
      screens.invitation(table, (name) => send("join", { table: tableId(), name, visitor: localStorage.visitor })),
    );
  },
  table(view) {
    if (tokens()[view.id] !== view.token) {
      localStorage.tokens = JSON.stringify(
        Object.fromEntries([...Object.entries(tokens()), [view.id, view.token]].slice(-KEPT_SEATS)),
      );
    }
    if (tableId() !== view.id) history.pushState(null, "", `/t/${view.id}`);
    const rejoined = screen === "visiting";
    if (view.phase === "broken")
      present(
        "broken",
        screens.notice(
          "The game cannot go on",
          "An agent has failed. The host's terminal says why. Nothing was saved or scored.",
        ),
      );
    else if (!view.scene)
      present("lobby", view.practice ? el("p.page", {}, "Dealing…") : screens.lobby(view, () => send("start"), leave));
    else {
      if (game?.id !== view.id) {
        const made = makeGame(view);
        present("game", made.parts);
        game = made;
      }
      screen = "game";
      game.update(view, rejoined);
    }
  },
  comparison: (comparison) => game?.compare(comparison),
  replaced() {
    socket.onclose = null;
    socket.close();
    present(
      "replaced",
      screens.notice(
        "Your seat is open elsewhere",
        "It has moved to another tab of this browser.",
        el("button.main", { onclick: () => location.reload() }, "Play here"),
      ),
    );
  },
  error({ message }) {
    pending = null;
    if (screen === "visiting" || !screen) present("lost", screens.notice("No table here", message));
    else (root.querySelector(".complaint") ?? alertBox).textContent = message;
  },
};

/**
 * The milliseconds since this browser first showed a stage. The clock starts then, and not when the server sent it,
 * so a slow network costs no time. A reload does not start it again.
 */
function stopwatch(key) {
  if (sessionStorage.stage !== key) Object.assign(sessionStorage, { stage: key, shownAt: Date.now() });
  const began = performance.now() - Math.max(Date.now() - sessionStorage.shownAt, 0);
  return () => performance.now() - began;
}

function makeGame({ id, game: name, practice }) {
  const own = controls[name];
  const side = el(".side");
  const table = el(`main.game.live.${name}`, {}, side);
  const draw = board(name, table);
  const after = el(".page.after");
  const title = el("h1", {}, data.games[name].title, practice && el("small", {}, "practice"));
  const leaveButton = el(
    "button",
    {
      onclick: () =>
        (practice || latest.ending || confirm("Leave the table? A stand-in will play for you.")) && leave(),
    },
    "Leave",
  );
  let latest, shown, timer;

  /** The bar runs down, and then the browser says that time is up: with a late call, or at a blind table with "ready". */
  function runClock({ number, seconds, yours, wants_ready: wantsReady }, elapsed) {
    const bar = el("i");
    bar.animate(
      { transform: ["scaleX(1)", "scaleX(0)"] },
      { duration: 1000 * seconds, delay: -elapsed(), fill: "both" },
    );
    timer = setTimeout(
      () => {
        if (yours && pending?.stage !== number) move(number, null, elapsed);
        if (wantsReady) send("ready", { stage: number });
      },
      1000 * seconds - elapsed(),
    );
    return bar;
  }

  function move(stage, move, elapsed) {
    send("move", (pending = { stage, move, seconds: elapsed() / 1000 }));
    if (latest.stage.seconds) for (const button of side.querySelectorAll("[data-key]")) button.disabled = true;
  }

  function actions(view) {
    const { stage, away } = view;
    const elapsed = stopwatch(`${id} ${stage.number}`);
    const clock = stage.seconds > 0 && !away && (stage.yours || stage.wants_ready) && runClock(stage, elapsed);
    const ready = el(
      "button.main",
      { onclick: () => send("ready", { stage: stage.number }), "data-focus": true },
      own.readyLabel,
    );
    let parts = own.idle(view);
    if (away)
      parts = [
        el("p", {}, "You seem to be away, so nobody is waiting for you."),
        el("button.main", { onclick: () => send("back"), "data-focus": true }, "I am back"),
      ];
    else if (stage.yours)
      parts = [own.ask(view, (typed) => move(stage.number, typed, elapsed)), el("p.complaint", { role: "alert" })];
    else if (stage.wants_ready && !stage.moving) parts = ready;
    return el(
      ".panel.actions",
      {},
      practice && el("p.hint", {}, own.hint(view)),
      el(".clock", { "aria-hidden": "true" }, clock),
      parts,
    );
  }

  function update(view, rejoined) {
    const { scene, seats, you, stage, away, ending } = (latest = view);
    draw({ open: scene.open, own: { [you]: scene.own } }, { seats, viewer: you, live: true });
    if (rejoined && stage.yours && pending?.stage === stage.number) send("move", pending);
    // The controls are rebuilt only when they change, so that typing is not disturbed by the others' moves.
    const key = JSON.stringify([stage, away, ending]);
    if (key === shown && !(rejoined && stage.seconds)) return;
    shown = key;
    clearTimeout(timer);
    show(side, ending ? screens.ending(view, () => send("again")) : actions(view));
    table.classList.toggle("over", Boolean(ending));
    focusIn(side);
    if (ending) send("compare");
  }

  pending = null;
  return {
    id,
    parts: [el("header.bar", {}, title, screens.rulesButton(name), leaveButton), table, after],
    update,
    compare: (comparison) => show(after, screens.afterwards(latest, comparison)),
    stopClock: () => clearTimeout(timer),
  };
}

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault(); // or a held key would answer the next question too
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  [...root.querySelectorAll("[data-key]")].find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});
addEventListener("popstate", () => location.reload());
connect();
