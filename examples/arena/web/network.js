/** @import { Scene, Settings, Stats } from "./types.js" */
import { find, make, penOf, write } from "./dom.js";

const sampleSeconds = 0.25, keptSamples = 60;
/** The seconds without a byte after which the link counts as down. A server sends at least ten times a second. */
const silentAfter = 1;

class Graph {
  /** @type {number[]} */
  #samples = [];
  #value = make("b");
  #canvas = Object.assign(make("canvas"), { width: 216, height: 56 });
  #style;

  /** @param {string} name @param {{ unit: string, digits: number, floor: number, colour: string }} style floor is the least full scale */
  constructor(name, style) {
    this.#style = style;
    find("graphs", HTMLElement).append(make("div", name, this.#value, this.#canvas));
  }

  /** @param {number} sample NaN if there is nothing to measure */
  add(sample) {
    const { unit, digits, floor, colour } = this.#style, { width, height } = this.#canvas, pen = penOf(this.#canvas);
    this.#samples = [sample, ...this.#samples.slice(0, keptSamples)];
    this.#value.textContent = Number.isNaN(sample) ? "–" : sample.toFixed(digits) + unit;
    const top = Math.max(floor, ...this.#samples.filter(Number.isFinite)) * 1.15, step = width / keptSamples;
    pen.reset();
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour + "30", lineWidth: 2.5 });
    // A canvas ignores NaN, so a gap needs only a new start.
    this.#samples.forEach((value, age) => {
      const x = width - age * step, y = (height - 2) * (1 - value / top);
      if (Number.isFinite(this.#samples[age - 1])) pen.lineTo(x, y);
      else pen.moveTo(x, y);
      pen.fillRect(x - step / 2, y, step, height);
    });
    pen.stroke();
  }
}

/** Graphs the connection, and lets the player spoil it. */
export class NetworkPanel {
  #rtt = new Graph("RTT", { unit: " ms", digits: 0, floor: 100, colour: "#6fe0ff" });
  #loss = new Graph("Loss", { unit: "%", digits: 0, floor: 10, colour: "#ff7d8c" });
  #bandwidth = new Graph("Down", { unit: " kB/s", digits: 1, floor: 5, colour: "#7dffb0" });
  #corrections = new Graph("Corrections", { unit: "/s", digits: 0, floor: 5, colour: "#ffc45c" });
  /** The last second or so. @type {{ at: number, stats: Stats }[]} */
  #recent = [];
  #now = 0;
  #heard = { at: 0, bytes: 0 };
  /** Whether the server is being heard. */
  up = false;

  /** @param {(settings: Settings) => void} configure @param {() => void} cut */
  constructor(configure, cut) {
    const control = (/** @type {string} */ id) => find(id, HTMLInputElement);
    const slider = (/** @type {string} */ id) => {
      const input = control(id);
      input.nextElementSibling?.replaceChildren(input.value + input.dataset.unit);
      return input.valueAsNumber;
    };
    const apply = () => configure({
      Latency: slider("latency"), Jitter: slider("jitter"), Loss: slider("loss"),
      NoPrediction: !control("prediction").checked, NoInterpolation: !control("interpolation").checked, NoSmoothing: !control("smoothing").checked,
    });
    find("network", HTMLElement).addEventListener("input", apply);
    find("cut", HTMLButtonElement).addEventListener("click", cut);
    apply();
  }

  get showsGhost() {
    return find("ghost", HTMLInputElement).checked;
  }

  /** @param {Scene} scene @param {number} seconds */
  record({ State, Stats: stats }, seconds) {
    this.#now += seconds;
    if (stats.BytesReceived !== this.#heard.bytes) this.#heard = { at: this.#now, bytes: stats.BytesReceived };
    const silence = this.#now - this.#heard.at;
    const up = this.up = State === "Connected" && silence < silentAfter;
    write("transport", up ? stats.Transport
      : State === "Connected" || State === "Reconnecting" && silence >= silentAfter ? `silent for ${Math.floor(silence)} s` : State.toLowerCase());
    find("transport", HTMLElement).classList.toggle("down", !up);
    if (this.#now < (this.#recent.at(-1)?.at ?? 0) + sampleSeconds) return;
    this.#recent = [...this.#recent.slice(-4), { at: this.#now, stats }];
    const { at, stats: before } = this.#recent[0];
    const rate = (/** @type {Exclude<keyof Stats, "Transport">} */ count) => Math.max(stats[count] - before[count], 0) / (this.#now - at || 1);
    this.#rtt.add(up ? stats.RTT / 1e6 : NaN);
    this.#loss.add(up ? 100 * rate("Lost") / (rate("Lost") + rate("Snapshots")) : NaN);
    this.#bandwidth.add(rate("BytesReceived") / 1000);
    this.#corrections.add(up ? rate("Corrected") : NaN);
  }
}
