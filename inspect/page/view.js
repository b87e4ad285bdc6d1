/** @import { Report } from "./report.js" */
import { bytes } from "./bytes.js";
import { corrections } from "./corrections.js";
import { alarm, byID, html, patch } from "./dom.js";
import { link, players } from "./links.js";
import { clamps, entities, entity, systems } from "./world.js";

/** @param {Report} report @returns {Node[]} */
function findings({ Findings }) {
  if (!Findings) return [html("li", { class: "well" }, "Nothing stands out.")];
  return Findings.map((f) => html("li", { "data-kind": f.Kind }, html("b", {}, f.Subject), ` ${f.Fact}`, html("p", { class: "faint" }, f.Advice)));
}

/** @param {Report} report @returns {Node[]} */
function summary({ Role, Tick, TickRate, Population, Paused }) {
  return [html("span", {}, `${Role} · tick ${Tick} at ${TickRate} Hz · ${Population} entities `), alarm(Paused ? "· Paused" : "")];
}

const panels = { summary, findings, entities, entity, systems, clamps, bytes, players, corrections, link };

/** The panels that show what each choice asks for. @type {Record<string, (keyof typeof panels)[] | undefined>} */
const answering = { entity: ["entity"], player: ["bytes", "entity"], filter: ["entities"], firstEntity: ["entities"], firstPlayer: ["players"] };

/** @param {Report} report */
export function draw(report) {
  document.title = `Aether inspector: ${report.Role}`;
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.dataset.side === (report.IsServer ? "client" : "server");
  }
  for (const [id, panel] of Object.entries(panels)) patch(byID(id), panel(report));
}

/** Answers choices on a frozen page, and leaves the rest as it is. @param {Report} report @param {string[]} chosen */
export function drawAnswers(report, chosen) {
  for (const id of chosen.flatMap((name) => answering[name] ?? [])) {
    patch(byID(id), [html("p", { class: "alarm" }, `Read at tick ${report.Tick}, after the freeze`), ...panels[id](report)]);
  }
  for (const [name, value] of Object.entries({ entity: report.Entity?.ID, player: report.Chosen })) {
    if (!chosen.includes(name)) continue;
    for (const row of document.querySelectorAll(`tr[data-choose=${name}]`)) row.classList.toggle("chosen", row.getAttribute("data-value") === value);
  }
}
