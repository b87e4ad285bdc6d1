/** @import { Controls, Vec } from "./types.js" */
import { onKey } from "./keyboard.js";
import { togglePanel } from "./panels.js";
import { Touch } from "./touch.js";

const radiansPerPixel = 0.0022, radiansPerTouchedPixel = 0.006, radiansPerSecond = 1.3;

/** Reads the keyboard, the mouse and the touch controls. */
export class Input {
  /** Whether the player has touched the controls yet. */
  started = false;
  /** @type {Set<string>} */
  #held = new Set();
  /** Pressed since the last frame, so that a tap between two frames counts. @type {Set<string>} */
  #tapped = new Set();
  #turn = { right: 0, up: 0 };
  #touch = new Touch((right, down) => this.#aim(right, down, radiansPerTouchedPixel));
  #gearDown = false;
  #decoupled = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const locked = () => document.pointerLockElement === canvas;
    onKey((event) => { if (!event.repeat) this.#press(event.code); });
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    addEventListener("blur", () => this.#held.clear());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    // Without this a tap is also a click, which would take the pointer.
    canvas.addEventListener("pointerdown", (event) => { if (event.pointerType !== "mouse") event.preventDefault(); });
    canvas.addEventListener("mousedown", (event) => {
      this.started = true;
      if (locked()) this.#press(`Mouse${event.button}`);
      // A browser refuses for a moment after Esc; the next click asks again.
      else canvas.requestPointerLock()?.catch(() => {});
    });
    addEventListener("mouseup", (event) => this.#held.delete(`Mouse${event.button}`));
    addEventListener("mousemove", (event) => { if (locked()) this.#aim(event.movementX, event.movementY, radiansPerPixel); });
  }

  /** @param {number} right @param {number} down @param {number} radians for each of those pixels */
  #aim(right, down, radians) {
    this.started = true;
    this.#turn.right += right * radians;
    this.#turn.up -= down * radians;
  }

  /** @param {string} code */
  #press(code) {
    this.started = true;
    this.#held.add(code);
    this.#tapped.add(code);
    if (code === "KeyG") this.#gearDown = !this.#gearDown;
    if (code === "KeyX") this.#decoupled = !this.#decoupled;
    if (code === "KeyN") togglePanel("network");
    if (code === "KeyH") togglePanel("keys");
  }

  /** @param {...string} codes */
  #down(...codes) {
    return codes.some((code) => this.#held.has(code) || this.#tapped.has(code));
  }

  /** @param {string} more @param {string} less */
  #axis(more, less) {
    return Number(this.#down(more)) - Number(this.#down(less));
  }

  /** Returns how far the aim has turned since the last call, in radians. @param {number} seconds */
  takeTurn(seconds) {
    const { right, up } = this.#turn, step = radiansPerSecond * seconds;
    this.#turn = { right: 0, up: 0 };
    return { right: right + step * this.#axis("ArrowRight", "ArrowLeft"), up: up + step * this.#axis("ArrowUp", "ArrowDown") };
  }

  /** @param {Vec} aim @returns {Controls} */
  take(aim) {
    const { forward, right } = this.#touch.stick;
    this.started ||= forward !== 0;
    const controls = {
      Forward: this.#axis("KeyW", "KeyS") || forward, Right: this.#axis("KeyD", "KeyA") || right, Up: this.#axis("Space", "KeyC"),
      Roll: this.#axis("KeyE", "KeyQ"), Aim: aim, GearDown: this.#gearDown, Decoupled: this.#decoupled,
      Fire: this.#down("Mouse0", "KeyF"), Beam: this.#down("Mouse2", "KeyR"), Boost: this.#down("ShiftLeft", "ShiftRight"),
    };
    this.#tapped.clear();
    return controls;
  }
}
