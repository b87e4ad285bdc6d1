/** @import { Connection, Link, Player, Rates, Report } from "./report.js" */
import { alarm, choice, html, note, pager, percent, rate, svg, table } from "./dom.js";

/** How many seconds a chart covers. */
const span = 60;

/**
 * @template T
 * @typedef {{seconds: number, value: T}[]} History
 */

/** @type {Map<string, History<Player>>} */
let playerHistories = new Map();
/** @type {History<Link>} */
let linkHistory = [];

export function forgetHistories() {
  [playerHistories, linkHistory] = [new Map(), []];
}

/** Adds a sample, and drops those that are too old. @template T @param {History<T>} history @param {number} seconds @param {T} value */
const extend = (history, seconds, value) => [...history.filter((sample) => sample.seconds < seconds && sample.seconds > seconds - span), { seconds, value }];

/** Says why a connection's figures mean nothing now, if that is so. @param {Connection} connection */
const outage = ({ State, Silent }) => Silent > 0 ? `Silent for ${Math.floor(Silent)} s` : State === "Connected" || State === "Loading" ? "" : State;

/**
 * A figure's newest value, and its chart from zero to at least top. The chart has a gap wherever there was no figure.
 * @template {Connection} T
 * @param {History<T>} history @param {number} top @param {(value: number) => string} format
 * @param {(connection: T, rates: Rates) => number} measure gives NaN if there is nothing to measure
 */
function figure(history, top, format, measure) {
  const values = history.map(({ value }) => value.Rates && !outage(value) ? measure(value, value.Rates) : NaN);
  const last = values.at(-1) ?? NaN, most = Math.max(top, ...values.filter(Number.isFinite));
  const start = history[0].seconds, width = Math.max(5, history[history.length - 1].seconds - start);
  const line = values.map((value, i) => Number.isFinite(value)
    ? `${Number.isFinite(values[i - 1]) ? "L" : "M"}${100 * (history[i].seconds - start) / width} ${19 - 18 * value / most}` : "").join("");
  return {
    text: Number.isFinite(last) ? format(last) : "–",
    chart: svg("svg", { class: "spark", viewBox: "0 0 100 20", preserveAspectRatio: "none", role: "img" },
      svg("title", {}, `From zero to ${format(most)}`), svg("path", { d: line })),
  };
}

/** @param {number} value */
const milliseconds = (value) => `${value.toFixed(0)} ms`;

/** @param {Connection} connection */
const roundTrip = ({ RTT }) => RTT / 1e6 || NaN;

/** @param {Report} report @returns {Node[]} */
export function players({ Players, Chosen, Seconds }) {
  const items = Players.Items ?? [];
  playerHistories = new Map(items.map((player) => [player.ID, extend(playerHistories.get(player.ID) ?? [], Seconds, player)]));
  if (items.length === 0) return [note("Nobody is here.")];
  return [table(["Player", "RTT", "Loss", "Budget used", "#In view", "#Late inputs"], items.map((player) => {
    const history = playerHistories.get(player.ID) ?? [], down = outage(player);
    const figures = [
      figure(history, 100, milliseconds, roundTrip),
      figure(history, 0.1, percent, (now) => now.Loss),
      player.Budget > 0
        ? figure(history, 1, (used) => `${(100 * used).toFixed(0)}% of ${rate(player.Budget)}`, (now, rates) => rates.State / now.Budget)
        : figure(history, 1000, (sent) => `${rate(sent)}, no limit`, (_, rates) => rates.State),
    ];
    const state = down ? alarm(player.State === down || player.State === "Connected" ? down : `${player.State}. ${down}`)
      : html("span", { class: "faint" }, `${player.State}, ${player.Transport}`);
    return {
      attributes: choice("player", player.ID, player.ID === Chosen),
      cells: [
        html("div", {}, html("button", { title: player.RemoteAddr }, player.ID), html("div", {}, state)),
        ...figures.map(({ text, chart }) => html("div", {}, text, chart)),
        html("div", {}, String(player.Visible), html("div", {}, alarm(player.Deferred > 0 ? `${player.Deferred} wait` : ""))),
        String(player.MissedInputs),
      ],
    };
  })), ...pager("firstPlayer", Players)];
}

/** @param {Report} report @returns {Node[]} */
export function link({ Link, Seconds }) {
  if (!Link) return [];
  const history = linkHistory = extend(linkHistory, Seconds, Link);
  /** @param {number} value */
  const ticks = (value) => `${value.toFixed(1)} ticks`;
  const figures = {
    "Round trip": figure(history, 100, milliseconds, roundTrip),
    "Snapshots lost": figure(history, 0.1, percent, (_, rates) => rates.Lost / (rates.Lost + rates.Snapshots)),
    "Received": figure(history, 1000, rate, (_, rates) => rates.Received),
    "Sent": figure(history, 1000, rate, (_, rates) => rates.Sent),
    "Ahead of the server": figure(history, 10, ticks, (now) => now.Lead),
    "Predictions corrected": figure(history, 1, percent, (_, rates) => rates.Corrected / rates.Confirmed),
    "Replayed in a second": figure(history, 60, ticks, (_, rates) => rates.Replayed),
  };
  const trouble = Link.State === "Connected" ? outage(Link) : `${Link.State}${Link.Reason && ` (${Link.Reason})`}`;
  return [
    html("p", {}, trouble ? alarm(trouble) : Link.Transport ? `Connected over ${Link.Transport}` : "Playing a recording"),
    table(["", "#Now", "Up to the last minute"], Object.entries(figures).map(([name, { text, chart }]) => ({ cells: [name, text, chart] }))),
  ];
}
