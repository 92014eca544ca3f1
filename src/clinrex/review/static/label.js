// The labelling page: shows what the server offers, and sends back what the person decides.
import { Marking, colourOf, element } from "./marking.js";

const $ = (id) => document.getElementById(id);
const percent = (share) => `${Math.min(Math.round(100 * share), share < 1 ? 99 : 100)}%`;
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

let state, marking, copies, label, poll;
let saving = false;
const forSpans = () => state.kind === "extractor";

async function ask(action, body) {
  const sent = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(action, body && sent);
    return await response.json();
  } catch {
    return { problem: "clinrex is not answering. What you confirmed before is saved; start it again to go on." };
  }
}

// The next item appears only once the server has said that this one is on disk.
async function send(action, answer = null) {
  if (saving || (action === "undo" ? !state.can_undo : !state.offer)) return;
  saving = true;
  clearTimeout(poll);
  const reply = await ask(action, { item: state.offer?.key ?? null, answer });
  saving = false;
  show(reply);
}

function show(reply) {
  $("problem").hidden = !reply.problem;
  $("problem").textContent = reply.problem ?? "";
  if (!reply.kind) return;
  state = reply;
  document.body.className = `${state.kind} ${state.labels.length > 1 ? "several-labels" : ""}`;
  $("title").textContent = state.title;
  $("saved").textContent = `Answers are saved to ${state.file}`;
  $("undo").disabled = $("reopen").disabled = !state.can_undo;
  $("item").hidden = !state.offer;
  $("finished").hidden = Boolean(state.offer);
  $("alike").hidden = !state.offer?.alike;
  $("item").dataset.key = state.offer?.key ?? "";
  if (state.offer) showOffer(state.offer);
  showProgress(state.progress);
}

function showOffer(offer) {
  const suggested = offer.filled !== null && !offer.undone;
  $("origin").classList.toggle("blind", offer.blind);
  $("origin").textContent = offer.undone ? "Undone: answer it again"
    : offer.blind ? "Drawn at random: no suggestion"
    : suggested ? "Suggested by the model: check it" : "No suggestion yet";
  $("source").textContent = `Note ${offer.note}` + (offer.group === offer.note ? "" : ` · patient ${offer.group}`);
  $("question").textContent = forSpans()
    ? `Mark every value of ${state.labels.join(", ")}. Drag over it, or click.`
    : "Which class is this note?";
  marking = new Marking($("text"), offer, state.labels);
  marking.fill(forSpans() ? offer.filled ?? [] : []);
  $("text").focus({ preventScroll: true });
  copies = offer.copies.map((copy) => new Marking(element("div", "note"), copy, state.labels));
  $("copies").replaceChildren(...copies.map((copy) => copy.box));
  $("alike-count").textContent = `This stands for ${count(offer.alike, "more item")} with the same wording.`
    + (copies.length ? " Your answer is also saved for:" : "");
  $("labels").hidden = state.labels.length < 2;
  $("labels").replaceChildren(...state.labels.map((name, at) => {
    const button = element("button", colourOf(name, state.labels), name, " ");
    if (at < 9) button.append(element("kbd", "", at + 1));
    button.onclick = () => choose(name);
    return button;
  }));
  label = forSpans() ? label ?? state.labels[0] : offer.filled;
  showAnswer();
}

function showAnswer() {
  state.labels.forEach((name, at) => $("labels").children[at].setAttribute("aria-pressed", name === label));
  $("confirm").disabled = label === null;
  $("marked").hidden = !forSpans();
  const values = marking.spans().map(([start, end]) => `“${marking.textOf(start, end)}”`);
  $("marked").textContent = values.length ? `Marked: ${values.join(", ")}` : "Nothing is marked.";
  for (const copy of copies) copy.paint(marking.marks);
}

function showProgress(progress) {
  $("answered").textContent = progress.answered.toLocaleString("en");
  $("skipped").textContent = progress.skipped ? ` · ${progress.skipped} skipped` : "";
  Object.assign($("bar"), { max: progress.total, value: progress.covered });
  $("covered").textContent = `${progress.covered.toLocaleString("en")} of ${count(progress.total, "item")} covered`;
  $("basis").textContent = progress.basis;
  $("figures").replaceChildren(...Object.entries(progress.figures).map(([name, [value, low, high]]) => {
    const interval = element("div", "interval");
    for (const [end, share] of Object.entries({ value, low, high })) interval.style.setProperty(`--${end}`, percent(share));
    const range = element("small", "", ` (${percent(low)}–${percent(high)})`);
    return element("div", "estimate", name, element("strong", "", percent(value), range), interval);
  }));
  clearTimeout(poll);
  if (progress.learning) poll = setTimeout(refresh, 700);
}

// Only the figures: what the person is marking never changes under their hands.
async function refresh() {
  const asked = state;
  const reply = await ask("progress");
  if (state === asked && !reply.problem) showProgress(reply);
}

function choose(name) {
  if (!forSpans()) return send("answer", name);
  label = name;
  $("text").focus({ preventScroll: true });
  showAnswer();
}

function move(step, options) {
  if (forSpans()) return marking.move(step, options);
  const at = label === null ? 0 : state.labels.indexOf(label) + step;
  label = state.labels.at(at % state.labels.length);
}

const confirm = () => label !== null && send("answer", forSpans() ? marking.spans() : label);
$("confirm").onclick = confirm;
$("nothing").onclick = () => send("answer", []);
$("skip").onclick = () => send("answer", null);
$("undo").onclick = $("reopen").onclick = () => send("undo");

// The second half of a double click would answer an item that nobody has read.
document.addEventListener("click", (click) => click.detail > 1 && click.stopPropagation(), { capture: true });

// A drag may end anywhere, but it counts only if it began in the text.
$("text").addEventListener("mousedown", (down) => {
  if (down.button !== 0 || !forSpans()) return;
  if (down.detail > 1) return down.preventDefault();
  document.addEventListener("mouseup", (up) => {
    marking.markWithMouse(up.target, label);
    showAnswer();
  }, { once: true });
});

const KEYS = {
  enter: confirm,
  s: () => send("answer", null),
  u: () => send("undo"),
  n: () => forSpans() && send("answer", []),
  " ": () => marking.markWithCursor(label),
  escape: () => marking.paint([]),
  arrowleft: (extend) => move(-1, { extend }),
  arrowright: (extend) => move(1, { extend }),
  arrowup: (extend) => move(-1, { extend, toNumber: true }),
  arrowdown: (extend) => move(1, { extend, toNumber: true }),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const name = state?.labels[key - 1];
  const act = name === undefined ? KEYS[key] : () => choose(name);
  const pressesAButton = event.target.tagName === "BUTTON" && (key === "enter" || key === " ");
  if (!state || !act || pressesAButton || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!state.offer && key !== "u") return;
  event.preventDefault();
  // A key that is held down must not answer items that nobody has read.
  if (event.repeat && !key.startsWith("arrow")) return;
  act(event.shiftKey);
  if (state.offer) showAnswer();
});

show(await ask("state"));
