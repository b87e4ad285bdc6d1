import { alarm, choice, html, note, short, svg, table } from "./dom.js";

/** How many seconds the timeline covers at most. */
const span = 30;

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function corrections({ Corrections, Link, Seconds }) {
  if (!Corrections?.length) return [note(`No correction so far, in ${Link?.Confirmed ?? 0} confirmed predictions.`)];
  const recent = Corrections.filter((c) => Seconds - c.Seconds <= span);
  const largest = Math.max(Number.MIN_VALUE, ...recent.map((c) => c.Size));
  const width = Math.max(5, ...recent.map((c) => Seconds - c.Seconds));
  return [
    svg("svg", { class: "timeline", viewBox: "-1 0 102 20", preserveAspectRatio: "none", role: "img", "aria-label": "Corrections over time, by size" }, ...recent.map((c) => {
      const x = String(100 - 100 * (Seconds - c.Seconds) / width);
      return svg("line", { x1: x, x2: x, y1: "20", y2: String(19 - 18 * (c.Size / largest)), class: c.LateInput ? "late" : "" });
    })),
    html("div", { class: "axis faint" }, html("span", {}, `${width.toFixed(0)} s ago`), html("span", {}, "Height is size; ", alarm("orange"), " followed a late input"), html("span", {}, "now")),
    table(["#Tick", "Entity", "Field", "#Predicted", "#Confirmed", "#Off by", "Came after"], Corrections.map((c) => ({
      attributes: choice("entity", c.Entity, false),
      cells: [String(c.Tick), html("button", {}, c.Entity), c.Field, short(c.Predicted), short(c.Confirmed), c.Size.toPrecision(2), preceding(c)],
    }))),
  ];
}

/** @param {import("./report.js").Correction} correction */
function preceding({ Writers, LateInput }) {
  const seen = (Writers ?? []).map((w) => `${w.System} changed ${w.Field}`);
  return [...seen, ...(LateInput ? ["a late input"] : [])].join("; ") || "nothing seen";
}
