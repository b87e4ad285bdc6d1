/** @import { Report } from "./report.js" */
import { choices, choose } from "./choices.js";
import { byID } from "./dom.js";
import { forgetHistories } from "./links.js";
import { draw, drawAnswers } from "./view.js";

const interval = 500, staleAfter = 2000;
/** A suspended game leaves a request open for ever. */
const patience = 6000;

const filter = /** @type {HTMLInputElement} */ (byID("filter"));

let frozen = false, timer = 0, latest = 0;
/** Why the last request failed, or "". */
let trouble = "";
/** What the page shows: the report's match, when it came, and the choices that it answered. */
let shown = { match: "", at: 0, choices: choices() };

function showStatus() {
  // The wall clock, since the page's own stops while the machine sleeps.
  const age = Date.now() - shown.at, seconds = Math.floor(age / 1000), stale = !frozen && (trouble !== "" || age > staleAfter);
  const text = !shown.match ? trouble || "Connecting…"
    : frozen ? `Frozen, ${seconds} s old. ${trouble}`
    : stale ? `Stale, ${seconds} s old. ${trouble || "The game does not answer."}` : "Live";
  if (byID("status").textContent !== text) byID("status").textContent = text;
  document.body.classList.toggle("stale", stale);
}

/** @param {URLSearchParams} question @returns {Promise<{report?: Report, wrong?: string, failure?: string}>} */
async function ask(question) {
  try {
    const response = await fetch(`state?${question}`, { signal: AbortSignal.timeout(patience) });
    if (response.ok) return { report: await response.json() };
    return response.status === 400 ? { wrong: (await response.text()).trim() } : { failure: await response.text() };
  } catch {
    return { failure: "The game does not answer." };
  }
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest, question = choices();
  const { report, wrong, failure } = await ask(question);
  if (turn !== latest) return;
  const mistakes = wrong?.split("\n").map((line) => line.split(" ")[0]).filter((name) => question.has(name)) ?? [];
  if (mistakes.length > 0) {
    byID("problem").textContent = `Left out of the address: ${wrong}.`;
    choose(Object.fromEntries(mistakes.map((name) => [name, ""])));
    return refresh();
  }
  trouble = failure ?? wrong ?? "";
  if (report && shown.match && report.Match !== shown.match) {
    if (!frozen) return startAgain(report.Match);
    trouble = "That match is over.";
  } else if (report) show(report, question);
  showStatus();
  if (!frozen && !document.hidden) timer = window.setTimeout(refresh, interval);
}

/** An ID means something else in a new match. @param {string} match */
function startAgain(match) {
  shown.match = match;
  forgetHistories();
  choose({ player: "", entity: "", firstPlayer: "", firstEntity: "" });
  void refresh();
}

/** @param {Report} report @param {URLSearchParams} question */
function show(report, question) {
  // From now on the page asks for this player, so that no other takes the place.
  if (report.Chosen !== "0" && question.get("player") !== report.Chosen) {
    question.set("player", report.Chosen);
    choose({ player: report.Chosen });
  }
  if (frozen) {
    drawAnswers(report, [...question.keys(), ...shown.choices.keys()].filter((name) => question.get(name) !== shown.choices.get(name)));
    shown.choices = question;
  } else {
    draw(report);
    shown = { match: report.Match, at: Date.now(), choices: question };
  }
}

/** @param {Record<string, string>} changes */
function change(changes) {
  byID("problem").textContent = "";
  choose(changes);
  void refresh();
}

function followAddress() {
  filter.value = choices().get("filter") ?? "";
  change({});
}

document.addEventListener("click", ({ target }) => {
  const source = target instanceof Element ? target.closest("[data-choose]") : null;
  if (source instanceof HTMLElement) change({ [source.dataset.choose ?? ""]: source.dataset.value ?? "" });
});
filter.addEventListener("input", () => change({ filter: filter.value, firstEntity: "" }));
byID("freeze").addEventListener("click", () => {
  frozen = !frozen;
  byID("freeze").setAttribute("aria-pressed", String(frozen));
  byID("freeze").textContent = frozen ? "Go on" : "Freeze";
  if (!frozen) return void refresh();
  latest++;
  clearTimeout(timer);
  showStatus();
});
document.addEventListener("visibilitychange", () => { if (!document.hidden && !frozen) void refresh(); });
window.addEventListener("hashchange", followAddress);
window.setInterval(showStatus, interval);
followAddress();
