import { alarm, bar, choice, html, note, pager, short, table } from "./dom.js";

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function entities({ Entities, Entity }) {
  return [...pager("firstEntity", Entities), table(["ID", "Components"], (Entities.Items ?? []).map((e) => ({
    attributes: { ...choice("entity", e.ID, e.ID === Entity?.ID), title: e.Components },
    cells: [html("button", {}, e.ID), e.Components],
  })))];
}

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function entity({ Entity: e, Chosen, IsServer }) {
  if (!e) return [note("No such entity is alive here.")];
  /** @type {[string, Node | string][]} */
  const facts = [["Entity", e.ID], ["Owner", e.Owner === "0" ? "the server" : `player ${e.Owner}`]];
  if (e.Sight) {
    const { Visible, Why, Bucket, Distance, Priority, Acknowledged } = e.Sight;
    facts.push([`Player ${Chosen}`, Visible ? `sees it: ${Why}` : alarm(`does not see it: ${Why}`)],
      ["Bucket", Distance < 1e150 ? `${Bucket}, at a distance of ${Distance.toFixed(1)}` : Bucket], ["Priority", Priority.toFixed(2)]);
    if (Visible) facts.push(["Shown", `${e.Strategy}; has tick ${Acknowledged}`]);
  }
  const compared = !IsServer || e.Sight !== null;
  const other = new Map((e.Other ?? []).map((value) => [value.Field, short(value.Text)]));
  return [
    html("dl", {}, ...facts.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    table(["Field", "#Here", ...(compared ? [IsServer ? "#For the player" : `#Server, tick ${e.Confirmed}`] : [])],
      (e.Values ?? []).map((value) => ({ cells: [value.Field, short(value.Text), ...(compared ? [other.get(value.Field) ?? "not sent"] : [])] }))),
  ];
}

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function systems({ Systems, TickRate }) {
  if (!Systems?.length) return [note("Measuring…")];
  const sorted = [...Systems].sort((a, b) => b.Mean - a.Mean), total = sorted.reduce((sum, system) => sum + system.Mean, 0);
  return [
    html("p", {}, html("b", {}, `${(total / 1000).toFixed(2)} ms`), ` a frame; a tick lasts ${(1000 / TickRate).toFixed(1)} ms`),
    html("div", { class: "scroll" }, table(["System", "Phase", "", "#Per frame", "#Worst call"], sorted.map((system) => ({
      cells: [system.Name, system.Replay ? "Replay" : system.Phase, bar(system.Mean / sorted[0].Mean), `${system.Mean.toFixed(1)} µs`, `${system.Worst.toFixed(0)} µs`],
    })))),
  ];
}

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function clamps({ Clamps }) {
  if (!Clamps) return [note("Every value has fitted its tag.")];
  return [html("div", { class: "scroll" }, table(["Field", "#Times"], Clamps.map((clamp) => ({ cells: [clamp.Field, String(clamp.Count)] }))))];
}
