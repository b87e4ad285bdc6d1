// Everything from the game enters the page through these functions, as text nodes and attributes, never as markup.

/** @typedef {Node | string} Child */

/** @param {string} tag @param {Record<string, string>} attributes @param {Child[]} children */
export function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Record<string, string>} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Record<string, string>} attributes @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The page's policy forbids the style attribute, but not the style object.
    if (name === "style") element.style.cssText = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** @param {string} id */
export function byID(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * Makes an element's children equal to new ones. It keeps the nodes that it can, so that focus, scrolling and a click in progress survive.
 * @param {Node} parent @param {Node[]} children
 */
export function patch(parent, children) {
  children.forEach((fresh, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(fresh);
    else if (old.nodeName !== fresh.nodeName) parent.replaceChild(fresh, old);
    else if (old instanceof Element && fresh instanceof Element) {
      for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      if (old instanceof HTMLElement || old instanceof SVGElement) fill(old, Object.fromEntries([...fresh.attributes].map((a) => [a.name, a.value])), []);
      patch(old, [...fresh.childNodes]);
    } else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/**
 * A heading that starts with # is a column of numbers.
 * @param {string[]} headings @param {{cells: Child[], attributes?: Record<string, string>}[]} rows
 */
export function table(headings, rows) {
  /** A long text wraps, so that no column is pushed out of view. @param {number} i @param {Child} [cell] */
  const style = (i, cell) => ({ class: `${headings[i].startsWith("#") ? "number" : ""} ${typeof cell === "string" && cell.length > 14 ? "long" : ""}` });
  return html("table", {},
    html("thead", {}, html("tr", {}, ...headings.map((text, i) => html("th", style(i), text.replace(/^#/, ""))))),
    html("tbody", {}, ...rows.map((row) => html("tr", row.attributes ?? {}, ...row.cells.map((cell, i) => html("td", style(i, cell), cell))))));
}

/** @param {string} text */
export const note = (text) => html("p", { class: "faint" }, text);

/** @param {string} text */
export const alarm = (text) => html("span", { class: "alarm" }, text);

/** @param {number} fraction @param {string} [colour] */
export function bar(fraction, colour = "var(--accent)") {
  return html("span", { class: "bar" }, html("span", { style: `width:${Math.min(100, 100 * fraction || 0)}%;background:${colour}` }));
}

/**
 * A row that sets a choice when it is clicked.
 * @param {string} name @param {string} value @param {boolean} chosen
 */
export const choice = (name, value, chosen) => ({ "data-choose": name, "data-value": value, class: chosen ? "chosen" : "" });

export const pageSize = 25;

/** @param {string} name @param {{First: number, Total: number}} list @returns {Node[]} */
export function pager(name, { First, Total }) {
  if (Total <= pageSize) return [];
  /** @param {string} label @param {number} to */
  const turn = (label, to) => html("button", { ...choice(name, String(to), false), ...(to < 0 || to >= Total ? { disabled: "" } : {}), "aria-label": label }, to < First ? "‹" : "›");
  return [html("p", { class: "faint" }, turn("Previous page", First - pageSize), ` ${First + 1}–${Math.min(Total, First + pageSize)} of ${Total} `, turn("Next page", First + pageSize))];
}

/** @param {number} bytesPerSecond */
export const rate = (bytesPerSecond) => bytesPerSecond < 1000 ? `${bytesPerSecond.toFixed(0)} B/s` : `${(bytesPerSecond / 1000).toFixed(1)} kB/s`;

/** @param {number} fraction */
export const percent = (fraction) => `${(100 * fraction || 0).toFixed(1)}%`;

/** Shortens a number to seven digits, and leaves other text alone. @param {string | number} value */
export const short = (value) => /^-?\d+\.\d+(e[-+]?\d+)?$/.test(String(value)) ? String(Number(Number(value).toPrecision(7))) : String(value);
