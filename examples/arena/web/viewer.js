/** @import { Camera } from "./camera.js" */
/** @import { Timeline } from "./types.js" */
import { call } from "./bridge.js";
import { find, write } from "./dom.js";

const skipSeconds = 5;

const clock = (/** @type {number} */ seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** The page's part in watching a recording. */
export class Viewer {
  showsGhost = false;
  #camera;
  #onJump;
  #slider = find("seek", HTMLInputElement);
  /** @type {Timeline} */
  #timeline = { At: 0, Length: 0, Speed: 1, Paused: false, Ended: false, Error: "" };
  #jumped = false;
  #followed = "";

  /** @param {Camera} camera @param {() => void} onJump forgets what lingers from another time */
  constructor(camera, onJump) {
    this.#camera = camera;
    this.#onJump = onJump;
    document.body.classList.add("watching");
    const pace = find("pace", HTMLSelectElement), next = () => call("followNext", null);
    pace.addEventListener("change", () => call("speed", Number(pace.value)));
    this.#slider.addEventListener("input", () => this.#seek(this.#slider.valueAsNumber));
    find("pause", HTMLButtonElement).addEventListener("click", () => this.#playOrPause());
    find("follow", HTMLButtonElement).addEventListener("click", next);

    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      Space: () => this.#playOrPause(),
      ArrowLeft: () => this.#seek(this.#timeline.At - skipSeconds),
      ArrowRight: () => this.#seek(this.#timeline.At + skipSeconds),
      KeyN: next,
    };
    addEventListener("keydown", (event) => {
      const action = keys[event.code];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault(); // The control that has the focus must not act as well.
      action();
    });
  }

  /** @param {number} seconds */
  #seek(seconds) {
    this.#jumped = call("seek", seconds);
  }

  #playOrPause() {
    const { Paused, Ended } = this.#timeline;
    if (Ended) this.#seek(0);
    call("pause", !Paused && !Ended);
  }

  /** @param {number} seconds */
  advance(seconds) {
    const scene = call("frame", { Seconds: seconds }), ship = scene.Ships?.find((each) => each.Mine);
    const { At, Length, Speed, Paused, Ended, Error: fault } = this.#timeline = scene.Timeline ?? this.#timeline;
    if (this.#jumped) this.#onJump();
    if (ship) this.#camera.trail(ship, this.#jumped || ship.ID !== this.#followed ? Infinity : seconds * Speed);
    [this.#jumped, this.#followed] = [false, ship?.ID ?? ""];

    Object.assign(this.#slider, { max: Length, value: At });
    write("time", `${clock(At)} / ${clock(Length)}`);
    write("pause", Ended ? "Again" : Paused ? "Play" : "Pause");
    write("modes", ship?.Name ?? "");
    write("banner", fault || (!ship ? "No ship is flying yet" : ship.Health === 0 ? `${ship.Name} is down` : ""));
    return scene;
  }
}
