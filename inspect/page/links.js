import { alarm, choice, html, note, pager, percent, rate, svg, table } from "./dom.js";

/** How many seconds a chart covers. */
const span = 60;

/**
 * @template T
 * @typedef {{seconds: number, value: T}[]} History
 */

/** @type {Map<string, History<import("./report.js").Player>>} */
let playerHistories = new Map();
/** @type {History<import("./report.js").Link>} */
let linkHistory = [];

/** Adds a sample, and drops those that are too old or from before a restart. @template T @param {History<T>} history @param {number} seconds @param {T} value */
function extend(history, seconds, value) {
  const kept = history.filter((sample) => sample.seconds <= seconds && sample.seconds > seconds - span);
  // Rates over a few frames are noise.
  return seconds - (kept.at(-1)?.seconds ?? -span) < 0.25 ? kept : [...kept, { seconds, value }];
}

/**
 * A figure's newest value, and its chart from zero to at least top.
 * @template T
 * @param {History<T>} history @param {number} top @param {(value: number) => string} format
 * @param {(now: T, growth: (counter: (value: T) => number) => number) => number} measure growth gives a counter's rise in a second
 */
function figure(history, top, format, measure) {
  const points = history.slice(1).map((sample, i) => ({
    seconds: sample.seconds,
    value: measure(sample.value, (counter) => Math.max(0, counter(sample.value) - counter(history[i].value)) / (sample.seconds - history[i].seconds)) || 0,
  }));
  const last = points.at(-1), most = Math.max(top, ...points.map((point) => point.value));
  const width = last ? Math.max(5, last.seconds - points[0].seconds) : 1;
  const line = points.map((point) => `${100 * (point.seconds - points[0].seconds) / width},${19 - 18 * point.value / most}`).join(" ");
  return {
    text: last ? format(last.value) : "…",
    chart: svg("svg", { class: "spark", viewBox: "0 0 100 20", preserveAspectRatio: "none", role: "img" },
      svg("title", {}, `From zero to ${format(most)}`), svg("polyline", { points: line })),
  };
}

/** @param {number} value */
const milliseconds = (value) => `${value.toFixed(0)} ms`;

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function players({ Players, Chosen, Seconds }) {
  const items = Players.Items ?? [];
  playerHistories = new Map(items.map((player) => [player.ID, extend(playerHistories.get(player.ID) ?? [], Seconds, player)]));
  if (items.length === 0) return [note("Nobody has joined.")];
  return [table(["Player", "State", "RTT", "Loss", "Budget used", "#In view", "#Late inputs"], items.map((player) => {
    const history = playerHistories.get(player.ID) ?? [];
    const figures = [
      figure(history, 100, milliseconds, (now) => now.RTT / 1e6),
      figure(history, 0.1, percent, (now) => now.Loss),
      player.Budget > 0
        ? figure(history, 1, (used) => `${(100 * used).toFixed(0)}% of ${rate(player.Budget)}`, (now, growth) => growth((p) => p.StateBytes) / now.Budget)
        : figure(history, 1000, (sent) => `${rate(sent)}, no limit`, (_, growth) => growth((p) => p.StateBytes)),
    ];
    return {
      attributes: choice("player", player.ID, player.ID === Chosen),
      cells: [
        html("button", { title: player.RemoteAddr }, player.ID),
        html("div", {}, player.State === "Connected" ? player.State : alarm(player.State), html("div", { class: "faint" }, player.Transport)),
        ...figures.map(({ text, chart }) => html("div", {}, text, chart)),
        html("div", {}, String(player.Visible), html("div", {}, alarm(player.Deferred > 0 ? `${player.Deferred} wait` : ""))),
        String(player.MissedInputs),
      ],
    };
  })), ...pager("firstPlayer", Players)];
}

/** @param {import("./report.js").Report} report @returns {Node[]} */
export function link({ Link, Seconds }) {
  if (!Link) return [];
  const history = linkHistory = extend(linkHistory, Seconds, Link);
  /** @param {number} value */
  const ticks = (value) => `${value.toFixed(1)} ticks`;
  const figures = {
    "Round trip": figure(history, 100, milliseconds, (now) => now.RTT / 1e6),
    "Snapshots lost": figure(history, 0.1, percent, (_, growth) => growth((l) => l.Lost) / growth((l) => l.Lost + l.Snapshots)),
    "Received": figure(history, 1000, rate, (_, growth) => growth((l) => l.BytesReceived)),
    "Sent": figure(history, 1000, rate, (_, growth) => growth((l) => l.BytesSent)),
    "Ahead of the server": figure(history, 10, ticks, (now) => now.Lead),
    "Predictions corrected": figure(history, 1, percent, (_, growth) => growth((l) => l.Corrected) / growth((l) => l.Confirmed)),
    "Replayed in a second": figure(history, 60, ticks, (_, growth) => growth((l) => l.Replayed)),
  };
  return [
    html("p", {}, Link.State === "Connected" ? `Connected over ${Link.Transport}` : alarm(Link.State)),
    table(["", "#Now", "Up to the last minute"], Object.entries(figures).map(([name, { text, chart }]) => ({ cells: [name, text, chart] }))),
  ];
}
