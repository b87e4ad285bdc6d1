import { alarm, bar, html, note, percent, rate, table } from "./dom.js";

// These stay apart under the common kinds of colour blindness.
const palette = ["#56b4e9", "#e69f00", "#3dbf9b", "#cc79a7", "#e3d93f", "#f0844a", "#9d9ff0"];
const grey = "#b9c0c9";

/** @type {Map<string, string>} */
const colours = new Map([["Headers", grey], ["Messages", grey]]);

/** @param {string} component */
function colourOf(component) {
  const colour = colours.get(component) ?? palette[(colours.size - 2) % palette.length];
  colours.set(component, colour);
  return colour;
}

/** @param {import("./report.js").FieldBits[]} fields */
const sum = (fields) => fields.reduce((total, field) => total + field.Bits, 0);

/** @param {import("./report.js").FieldBits} field */
const nameOf = ({ Component, Field }) => Field ? `${Component}.${Field}` : Component;

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function bytes({ Bytes: b, Chosen, Absence }) {
  if (Absence) return [html("p", {}, alarm(`Player ${Chosen} ${Absence}.`), " Choose another under Players.")];
  if (Chosen === "0") return [note("No player is connected.")];
  if (!b) return [note("Bits are being counted for too many other players. This one starts when one of them is no longer watched.")];
  if (b.Seconds < 1) return [note(`Counting the bytes to player ${Chosen}…`)];
  if (b.Sent === 0) return [note(`Nothing was sent to player ${Chosen} in the last ${b.Seconds.toFixed(0)} s.`)];
  const parts = [
    ...(b.Fields ?? []),
    { Component: "Headers", Field: "", Bits: b.HeaderBits },
    { Component: "Messages", Field: "", Bits: b.MessageBits },
  ].filter((part) => part.Bits > 0).sort((x, y) => y.Bits - x.Bits);
  const total = sum(parts);
  return [
    html("p", { id: "sent", "data-bytes": String(b.Sent) }, html("b", {}, rate(b.Sent / b.Seconds)), ` to player ${Chosen}, over the last ${b.Seconds.toFixed(0)} s`),
    icicle(parts, total),
    table(["Field", "", "#Share", "#Rate"], parts.map((part) => ({
      attributes: { "data-bits": String(part.Bits) },
      cells: [nameOf(part), bar(part.Bits / parts[0].Bits, colourOf(part.Component)), percent(part.Bits / total), rate(part.Bits / 8 / b.Seconds)],
    }))),
  ];
}

/** Components side by side, as wide as their bits, each above its fields. @param {import("./report.js").FieldBits[]} parts @param {number} total */
function icicle(parts, total) {
  const components = [...new Set(parts.map((part) => part.Component))].map((name) => parts.filter((part) => part.Component === name));
  return html("div", { class: "icicle" }, ...components.sort((x, y) => sum(y) - sum(x)).map((fields) => {
    const name = fields[0].Component, bits = sum(fields), colour = `background:${colourOf(name)}`;
    /** @param {string} text @param {number} size */
    const label = (text, size) => size / total > 0.014 * (text.length + 1) ? text : "\u00a0";
    return html("div", { style: `flex-grow:${bits}` },
      html("b", { style: colour, title: `${name}: ${percent(bits / total)}` }, label(name, bits)),
      html("div", {}, ...fields.slice(0, 64).map((field) =>
        html("span", { style: `flex-grow:${field.Bits};${colour}`, title: `${nameOf(field)}: ${percent(field.Bits / total)}` }, label(field.Field || "\u00a0", field.Bits)))));
  }));
}
