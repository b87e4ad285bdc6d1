import { alarm, bar, byID, choice, html, note, pager, pageSize, short, table } from "./dom.js";

/** The rows last drawn, and the question that they answered. @type {{list: string, rows: import("./report.js").EntitySummary[]}} */
let drawn = { list: "", rows: [] };

/** @param {string} id */
const ownerName = (id) => id === "0" ? "server" : `player ${id}`;

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function entities({ Match, Entities, Filter, Entity }) {
  const fresh = new Map((Entities.Items ?? []).map((e) => [e.ID, e])), list = JSON.stringify([Match, Filter, Entities.First]);
  // Under the pointer, an entity that goes keeps its row, so that a click lands on what was aimed at.
  const held = list === drawn.list && byID("entities").matches(":hover") ? drawn.rows : [];
  const rows = [...new Map([...held, ...fresh.values()].map((e) => [e.ID, e])).values()].slice(0, pageSize);
  drawn = { list, rows };
  if (rows.length === 0) return [note(Filter ? "No entity matches." : "There is no entity.")];
  return [table(["ID", "Name", "Owner", "Components"], rows.map((e) => ({
    attributes: fresh.has(e.ID) ? choice("entity", e.ID, e.ID === Entity?.ID) : { class: "gone", title: "No longer on this page" },
    cells: [html("button", {}, e.ID), e.Name, ownerName(e.Owner), e.Components],
  }))), ...pager("firstEntity", Entities)];
}

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function entity({ Entity: e, Chosen, IsServer }) {
  if (!e) return [note("No such entity is alive here.")];
  /** @type {[string, Node | string][]} */
  const facts = [["Entity", `${e.ID} ${e.Name}`], ["Owner", ownerName(e.Owner)]];
  if (e.Sight) {
    const { Visible, Why, Bucket, Distance, Priority, Acknowledged } = e.Sight;
    facts.push([`Player ${Chosen}`, Visible ? `sees it: ${Why}` : alarm(`does not see it: ${Why}`)],
      ["Bucket", Distance < 1e150 ? `${Bucket}, at a distance of ${Distance.toFixed(1)}` : Bucket], ["Priority", Priority.toFixed(2)]);
    if (Visible) facts.push(["Shown", `${e.Strategy}; has tick ${Acknowledged}`]);
  }
  if (e.Unregistered) facts.push(["Not registered", `${e.Unregistered.join(", ")}; aether.Replicate would send them`]);
  const compared = !IsServer || e.Sight !== null;
  const other = new Map((e.Other ?? []).map((value) => [value.Field, short(value.Text)]));
  return [
    html("dl", {}, ...facts.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    table(["Field", "#Here", ...(compared ? [IsServer ? "#For the player" : `#Server, tick ${e.Confirmed}`] : [])],
      (e.Values ?? []).map((value) => ({ cells: [value.Field, short(value.Text), ...(compared ? [other.get(value.Field) ?? "not sent"] : [])] }))),
    ...(e.Omitted > 0 ? [note(`${e.Omitted} more fields are past the inspector's limit.`)] : []),
  ];
}

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function systems({ Systems, TickRate }) {
  if (!Systems?.length) return [note("Measuring…")];
  const sorted = [...Systems].sort((a, b) => b.Mean - a.Mean), total = sorted.reduce((sum, system) => sum + system.Mean, 0);
  return [
    html("p", {}, html("b", {}, `${(total / 1000).toFixed(2)} ms`), ` a frame; a tick lasts ${(1000 / TickRate).toFixed(1)} ms`),
    table(["System", "Phase", "", "#Per frame", "#Worst call"], sorted.map((system) => ({
      cells: [system.Name, system.Replay ? "Replay" : system.Phase, bar(system.Mean / sorted[0].Mean), `${system.Mean.toFixed(1)} µs`, `${system.Worst.toFixed(0)} µs`],
    }))),
  ];
}

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function clamps({ Clamps }) {
  if (!Clamps) return [note("Every value has fitted its tag.")];
  return [table(["Field", "#Times"], Clamps.map((clamp) => ({ cells: [clamp.Field, String(clamp.Count)] })))];
}
