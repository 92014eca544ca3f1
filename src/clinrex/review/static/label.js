// The labelling page: shows what the server offers, and sends back what the person decides.
import { showConclusion } from "./conclusion.js";
import { colourOf } from "./marking.js";
import { $, ask, button, count, element } from "./page.js";
import { searchAnswers, showAnswers, showProgress } from "./panels.js";
import { nextKeyword, settleText, showText, toggleWholeNote } from "./reading.js";

// Nobody reads an item in less, so an answer that comes sooner is the last one's key or click, repeated.
const READING_MS = 400;

let state, marking, copies, label, readingTime, shownAnswer;
let busy = false;
const forSpans = () => state.kind === "extractor";
const linkable = () => forSpans() && state.labels.length > 1 && !state.variable;
const ready = () => !busy && state.offer && "ready" in $("item").dataset;
const quoted = (marks) => marks.map((mark) => `“${marking.wordsOf(mark)}”`).join(", ");
const marksNow = () => JSON.stringify([marking.spans(), marking.links()]);

async function request(path, body) {
  busy = true;
  const reply = await ask(path, body);
  busy = false;
  show(reply);
  return !reply.problem;
}

// The next item appears only once the server has said that this one is on disk.
async function save(answer, said) {
  const { offer, number } = state;
  const links = forSpans() && answer?.length ? marking.links() : [];
  showSaved("Saving…", "pending");
  if (!(await request("answer", { item: offer.key, answer, links, replaces: Boolean(offer.saved) }))) return showSaved("");
  const what = `${answer === null ? "Skipped" : `Saved ${said} for`} note ${offer.note}`;
  showSaved(number ? `✓ ${what}, item ${number}.` : `✓ ${what}. U goes back to it.`);
  if (offer.saved === "skip" && answer !== null && state.finished && state.next_skipped) open(state.next_skipped);
}

function showSaved(text, className = "") {
  Object.assign($("saved"), { textContent: text, className });
}

function showProblem(problem) {
  Object.assign($("problem"), { hidden: !problem, textContent: problem ?? "" });
}

function agreesTo(question, yes) {
  $("asked").textContent = question;
  $("yes").firstChild.textContent = yes;
  $("asking").returnValue = "";
  $("asking").showModal();
  return new Promise((resolve) => {
    // Word that the last question was closed may come after this one has opened.
    $("asking").onclose = () => $("asking").open || resolve($("asking").returnValue === "yes");
  });
}

// To look at another item changes no answer. With no key, it is the next to answer.
async function open(key, path = key ? `state?item=${key}` : "state", body = undefined) {
  if (busy) return;
  const unsaved = state.offer && forSpans() && marksNow() !== shownAnswer;
  if (!unsaved || (await agreesTo("Your changes to this item are not saved. Leave it?", "Leave it"))) await request(path, body);
}

function show(reply) {
  showProblem(reply.problem);
  if (!reply.kind) return;
  state = reply;
  document.body.className = state.kind;
  document.body.classList.toggle("linkable", linkable());
  $("title").textContent = state.title;
  $("file").textContent = `Answers are saved to ${state.file}`;
  $("back").disabled = $("reopen").disabled = !state.previous;
  $("forward").disabled = $("resume").disabled = !state.number;
  $("item").hidden = !state.offer;
  $("finished").hidden = Boolean(state.offer);
  $("item").dataset.key = state.offer?.key ?? "";
  delete $("item").dataset.ready;
  clearTimeout(readingTime);
  readingTime = setTimeout(() => ($("item").dataset.ready = ""), READING_MS);
  if (state.offer) showOffer(state.offer);
  else showEnd();
  showProgress(state.progress);
  showAnswers(state.offer?.key, open);
}

function showEnd() {
  const { skipped } = state.progress;
  $("ending").textContent = skipped ? `Finished, but for ${count(skipped, "skipped item")}` : "Finished";
  $("closing").textContent = "Every answer is saved. To stop, close this page and press Ctrl+C in the terminal.";
  $("revisit").hidden = !skipped;
  showConclusion(state.conclusion);
}

function originOf(offer) {
  if (offer.unasked.length) return [`Answered before: add ${offer.unasked.join(", ")}`, "earlier"];
  if (offer.saved) return [`Item ${state.number}: ${offer.saved === "skip" ? "you skipped it" : "your saved answer"}`, "earlier"];
  if (offer.blind) return ["Drawn at random: no suggestion", "blind"];
  return [offer.filled === null ? "No suggestion yet" : "Suggested by the model: check it", ""];
}

function showOffer(offer) {
  const [origin, look] = originOf(offer);
  Object.assign($("origin"), { textContent: origin, className: `badge ${look}` });
  $("item").className = look;
  $("source").textContent = `Note ${offer.note}` + (offer.group === offer.note ? "" : ` · patient ${offer.group}`);
  $("question").textContent = forSpans() ? `Mark every value of ${state.labels.join(", ")}`
    : `Which class${state.variable ? ` of ${state.variable}` : ""} is this note?`;
  $("nothing").hidden = !forSpans() && !state.none;
  $("nothing").firstChild.textContent = forSpans() ? "No value" : "None of these";
  $("skip").firstChild.textContent = offer.unasked.length ? "Later" : offer.saved === "answer" ? "Withdraw" : "Skip";
  [marking, copies] = showText(offer, state.labels);
  marking.fill(forSpans() ? offer.filled ?? [] : [], offer.links);
  shownAnswer = marksNow();
  $("labels").hidden = state.labels.length < 2;
  $("labels").replaceChildren(...state.labels.map((name, at) => {
    const key = at < 9 ? element("kbd", "", at + 1) : "";
    return button(colourOf(name, state.labels), () => choose(name), name, " ", key);
  }));
  label = !forSpans() ? offer.filled : state.labels.includes(label) ? label : state.labels[0];
  showAnswer();
  settleText();
}

function showAnswer() {
  state.labels.forEach((name, at) => $("labels").children[at].setAttribute("aria-pressed", name === label));
  $("nothing").classList.toggle("primary", label !== null && label === state.none);
  $("confirm").disabled = label === null;
  const hint = marking.linking
    ? `What does ${quoted([marking.linking])} belong to? Click that mark, or use the arrows and L. Esc cancels.`
    : marking.marks.length ? "" : "Nothing is marked. Click a value, or drag over it.";
  $("marked").replaceChildren(...(hint ? [hint] : marking.marks.map(chip)));
  for (const copy of copies) copy.paint(marking.marks);
}

function chip(mark) {
  const action = (name, act, text) => {
    const made = button("", () => edit(act), text);
    made.setAttribute("aria-label", `${name} ${marking.wordsOf(mark)}`);
    return made;
  };
  const made = element("span", `chip ${colourOf(mark.label, state.labels)}`, element("strong", "", element("bdi", "", marking.wordsOf(mark))));
  if (state.labels.length > 1) made.append(element("small", "", mark.label));
  if (mark.owner) {
    made.append(element("span", "owner", `→ ${marking.wordsOf(mark.owner)}`), action("Unlink", () => (mark.owner = null), "unlink"));
  } else if (linkable() && marking.marks.length > 1) made.append(action("Link", () => marking.startLink(mark), "link"));
  made.append(action("Unmark", () => marking.unmark(mark), "✕"));
  return made;
}

// What is being saved is not changed meanwhile, as the change would be lost.
function edit(change) {
  if (busy) return;
  change();
  showAnswer();
  $("pane").focus({ preventScroll: true });
}

function choose(name) {
  if (!forSpans()) return ready() && save(name, `“${name}”`);
  edit(() => {
    label = name;
    marking.markSelection(label);
  });
}

function move(step, options) {
  if (forSpans()) return edit(() => marking.move(step, options));
  if (options.toNumber) return $("pane").scrollBy(0, step * 80);
  const at = label === null ? 0 : state.labels.indexOf(label) + step;
  edit(() => (label = state.labels.at(at % state.labels.length)));
}

function confirm() {
  if (marking.linking) return edit(() => marking.markWithCursor(label));
  if (!ready() || label === null) return;
  if (!forSpans()) return choose(label);
  edit(() => marking.markSelection(label));
  save(marking.spans(), quoted(marking.marks) || "no value");
}

async function sayNothing() {
  if (!ready()) return;
  if (!forSpans()) return state.none && save(state.none, "none of these");
  edit(() => marking.markSelection(label));
  const { marks } = marking;
  if (!marks.length || (await agreesTo(`Drop ${quoted(marks)}, and save that there is no value?`, "No value"))) save([], "no value");
}

async function skip() {
  if (!ready()) return;
  const { key, saved, unasked } = state.offer;
  if (unasked.length) return open(null, `later?item=${key}`, {});
  if (saved === "skip") return open(state.next_skipped);
  if (!saved || (await agreesTo("Withdraw your saved answer, and count this item as skipped?", "Withdraw it"))) save(null);
}

function link() {
  if (!linkable()) return;
  marking.markSelection(label);
  if (marking.linking) marking.markWithCursor(label);
  else marking.startLink();
}

function goToKeyword() {
  const at = nextKeyword();
  if (forSpans() && at !== undefined && !marking.linking) marking.moveTo(at);
}

const back = () => state.previous && open(state.previous);
const forward = () => state.number && open(state.following);
const resume = () => state.number && open(null);
const wholeNote = async () => showProblem(await toggleWholeNote());
const showKeys = () => $("keys").showModal();

const CLICKS = {
  confirm, nothing: sayNothing, skip, back, reopen: back, forward, resume, help: showKeys,
  whole: wholeNote, "cut-before": wholeNote, "cut-after": wholeNote, revisit: () => open(state.next_skipped),
};
for (const [id, act] of Object.entries(CLICKS)) $(id).onclick = act;

// The second half of a slow double click would answer an item that nobody has read.
const answersTwice = (click) => click.detail > 1 && click.target.closest("#confirm, #nothing, #skip, #labels");
document.addEventListener("click", (click) => answersTwice(click) && click.stopPropagation(), { capture: true });

// A button that was clicked does not keep the focus, or Enter would press it again and not confirm.
document.addEventListener("mousedown", (down) => down.target.closest("main button") && down.preventDefault());
$("panels").addEventListener("click", (click) => click.target.matches("[type=checkbox]") && click.detail && $("pane").focus());

// A drag may end anywhere, but it counts only if it began in the item's own text.
$("text").addEventListener("mousedown", (down) => {
  if (down.button !== 0 || !forSpans()) return;
  if (down.detail > 1) return down.preventDefault();
  document.addEventListener("mouseup", (up) => edit(() => marking.markWithMouse(up.target, label)), { once: true });
});

const KEYS_ANYWHERE = { u: back, r: forward, g: resume, "/": searchAnswers, "?": showKeys };
const KEYS_ON_AN_ITEM = {
  enter: confirm,
  s: skip,
  n: sayNothing,
  w: wholeNote,
  k: goToKeyword,
  l: () => edit(link),
  " ": () => edit(() => marking.markWithCursor(label)),
  escape: () => edit(() => (marking.linking ? marking.stopLinking() : marking.clear())),
  arrowleft: (extend) => move(-1, { extend }),
  arrowright: (extend) => move(1, { extend }),
  arrowup: (extend) => move(-1, { extend, toNumber: true }),
  arrowdown: (extend) => move(1, { extend, toNumber: true }),
};

function actionOf(key) {
  if ($("asking").open) return key === "y" ? () => $("yes").click() : undefined;
  if ($("keys").open) return;
  if (!state.offer) return KEYS_ANYWHERE[key];
  const name = state.labels[key - 1];
  return name === undefined ? KEYS_ANYWHERE[key] ?? KEYS_ON_AN_ITEM[key] : () => choose(name);
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const pressesAControl = event.target.matches("button, summary") && (key === "enter" || key === " ");
  const act = state && actionOf(key);
  if (!act || pressesAControl || event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A key that is held down must not answer items that nobody has read.
  if (!event.repeat || key.startsWith("arrow")) act(event.shiftKey);
});

await request("state");
