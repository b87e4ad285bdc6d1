/** @import { Camera } from "./camera.js" */
/** @import { Timeline } from "./types.js" */
import { call } from "./bridge.js";
import { find, write } from "./dom.js";
import { onKey } from "./keyboard.js";

const skipSeconds = 5;

const clock = (/** @type {number} */ seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** The page's part in watching a recording. */
export class Viewer {
  showsGhost = false;
  #camera;
  #onJump;
  #slider = find("seek", HTMLInputElement);
  /** @type {Timeline} */
  #timeline = { At: 0, Length: 0, Speed: 1, Paused: false, Ended: false, Cut: false, Absent: "", Error: "" };
  /** Time stands still while the player has paused it, or holds the slider. */
  #paused = false;
  #held = false;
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
    this.#slider.addEventListener("pointerdown", () => { this.#held = true; });
    for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => { this.#held = false; });
    find("pause", HTMLButtonElement).addEventListener("click", () => this.#playOrPause());
    find("follow", HTMLButtonElement).addEventListener("click", next);

    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      Space: () => this.#playOrPause(),
      ArrowLeft: () => this.#seek(this.#timeline.At - skipSeconds),
      ArrowRight: () => this.#seek(this.#timeline.At + skipSeconds),
      KeyN: next,
    };
    onKey((event) => keys[event.code]?.());
  }

  /** @param {number} seconds */
  #seek(seconds) {
    this.#jumped = call("seek", seconds);
  }

  #playOrPause() {
    if (this.#timeline.Ended) this.#seek(0);
    this.#paused = !this.#paused && !this.#timeline.Ended;
  }

  /** @param {number} seconds */
  advance(seconds) {
    call("pause", this.#paused || this.#held);
    const scene = call("frame", { Seconds: seconds }), ship = scene.Ships?.find((each) => each.Mine);
    const { At, Length, Speed, Ended, Cut, Absent, Error: fault } = this.#timeline = scene.Timeline ?? this.#timeline;
    if (this.#jumped) this.#onJump();
    if (ship) this.#camera.trail(ship, this.#jumped || ship.ID !== this.#followed ? Infinity : seconds * Speed);
    [this.#jumped, this.#followed] = [false, ship?.ID ?? ""];

    if (!this.#held) Object.assign(this.#slider, { max: Length, value: At });
    find("partial", HTMLElement).hidden = !Cut;
    write("time", `${clock(At)} / ${clock(Length)}`);
    write("pause", Ended ? "Again" : this.#paused ? "Play" : "Pause");
    write("modes", ship?.Name ?? "");
    write("banner", fault ? "The file is damaged here. Move the slider past this point."
      : Ended && Cut ? "The file is cut short here"
      : !ship ? "No ship is flying now"
      : Absent ? `${Absent} is not in the match now. Following ${ship.Name}.`
      : ship.Health === 0 ? `${ship.Name} is down` : "");
    return scene;
  }
}
