import { bytes } from "./bytes.js";
import { corrections } from "./corrections.js";
import { byID, html, patch } from "./dom.js";
import { link, players } from "./links.js";
import { clamps, entities, entity, systems } from "./world.js";

const interval = 500;

let frozen = false, timer = 0, latest = 0;

// The choices live in the address, so that a link can name a player or an entity.
const choices = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name @param {string} value */
function choose(name, value) {
  const all = choices();
  all.set(name, value);
  history.replaceState(null, "", `#${all}`);
  void refresh();
}

/** @param {import("./report.js").Report} report @returns {Node[]} */
function findings({ Findings }) {
  if (!Findings) return [html("li", { class: "well" }, "Nothing stands out.")];
  return Findings.map((f) => html("li", { "data-kind": f.Kind }, html("b", {}, f.Subject), ` ${f.Fact}`, html("p", { class: "faint" }, f.Advice)));
}

/** @param {import("./report.js").Report} report */
function render(report) {
  document.title = `Aether inspector: ${report.Role}`;
  byID("summary").textContent = `${report.Role} · tick ${report.Tick} at ${report.TickRate} Hz · ${report.Entities.Total} entities`;
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.dataset.side === (report.IsServer ? "client" : "server");
  }
  const panels = { findings, entities, entity, systems, clamps, ...(report.IsServer ? { bytes, players } : { corrections, link }) };
  for (const [id, draw] of Object.entries(panels)) if (draw) patch(byID(id), draw(report));
}

/** @param {string} text @param {boolean} stale */
function setStatus(text, stale) {
  if (byID("status").textContent !== text) byID("status").textContent = text;
  document.body.classList.toggle("stale", stale);
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  /** @type {import("./report.js").Report | string} */
  const answer = await fetch(`state?${choices()}`)
    .then((response) => response.ok ? response.json() : response.text())
    .catch(() => "The game does not answer. Trying again…");
  if (turn !== latest) return;
  if (!frozen && !document.hidden) timer = window.setTimeout(refresh, interval);
  if (typeof answer === "string") {
    setStatus(answer, true);
    return;
  }
  setStatus(frozen ? "Frozen" : "Live", false);
  render(answer);
}

document.addEventListener("click", ({ target }) => {
  const source = target instanceof Element ? target.closest("[data-choose]") : null;
  if (source instanceof HTMLElement) choose(source.dataset.choose ?? "", source.dataset.value ?? "");
});
byID("find").addEventListener("submit", (event) => {
  event.preventDefault();
  choose("entity", /** @type {HTMLInputElement} */ (byID("entity-id")).value);
});
byID("freeze").addEventListener("click", () => {
  frozen = !frozen;
  byID("freeze").setAttribute("aria-pressed", String(frozen));
  byID("freeze").textContent = frozen ? "Go on" : "Freeze";
  if (!frozen) return void refresh();
  latest++;
  clearTimeout(timer);
  setStatus("Frozen", false);
});
document.addEventListener("visibilitychange", () => { if (!document.hidden && !frozen) void refresh(); });
window.addEventListener("hashchange", refresh);
void refresh();
