/** @import { Settings, Stats } from "./types.js" */
import { find, make, penOf, write } from "./dom.js";

const sampleSeconds = 0.25, keptSamples = 60;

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

  /** @param {number} sample */
  add(sample) {
    const { unit, digits, floor, colour } = this.#style, { width, height } = this.#canvas, pen = penOf(this.#canvas);
    this.#samples = [sample, ...this.#samples.slice(0, keptSamples)];
    this.#value.textContent = sample.toFixed(digits) + unit;
    const top = Math.max(floor, ...this.#samples) * 1.15, x = (/** @type {number} */ age) => width * (1 - age / keptSamples);
    pen.reset();
    this.#samples.forEach((value, age) => pen.lineTo(x(age), (height - 2) * (1 - value / top)));
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour + "30", lineWidth: 2.5 });
    pen.stroke();
    pen.lineTo(x(this.#samples.length - 1), height);
    pen.lineTo(width, height);
    pen.fill();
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

  /** @param {Stats} stats @param {number} seconds */
  record(stats, seconds) {
    this.#now += seconds;
    if (this.#now < (this.#recent.at(-1)?.at ?? 0) + sampleSeconds) return;
    this.#recent = [...this.#recent.slice(-4), { at: this.#now, stats }];
    const { at, stats: before } = this.#recent[0];
    const rate = (/** @type {Exclude<keyof Stats, "Transport">} */ count) => Math.max(stats[count] - before[count], 0) / (this.#now - at || 1);
    write("transport", stats.Transport);
    this.#rtt.add(stats.RTT / 1e6);
    this.#loss.add(100 * rate("Lost") / (rate("Lost") + rate("Snapshots") || 1));
    this.#bandwidth.add(rate("BytesReceived") / 1000);
    this.#corrections.add(rate("Corrected"));
  }
}
