/** @import { Controls, Vec } from "./types.js" */
import { find } from "./dom.js";

const radiansPerPixel = 0.0022, radiansPerSecond = 1.3;

/** Reads the keyboard and the mouse. */
export class Input {
  /** Whether the player has touched the controls yet. */
  started = false;
  /** @type {Set<string>} */
  #held = new Set();
  /** Pressed since the last frame, so that a tap between two frames counts. @type {Set<string>} */
  #tapped = new Set();
  #turn = { right: 0, up: 0 };
  #gearDown = false;
  #decoupled = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const locked = () => document.pointerLockElement === canvas;
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target === document.body && /^(Arrow|Space)/.test(event.code)) event.preventDefault();
      if (!event.repeat) this.#press(event.code);
    });
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    addEventListener("blur", () => this.#held.clear());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("mousedown", (event) => {
      this.started = true;
      if (locked()) this.#press(`Mouse${event.button}`);
      // A browser refuses for a moment after Esc; the next click asks again.
      else canvas.requestPointerLock()?.catch(() => {});
    });
    addEventListener("mouseup", (event) => this.#held.delete(`Mouse${event.button}`));
    addEventListener("mousemove", (event) => {
      if (!locked()) return;
      this.#turn.right += event.movementX * radiansPerPixel;
      this.#turn.up -= event.movementY * radiansPerPixel;
    });
  }

  /** @param {string} code */
  #press(code) {
    this.started = true;
    this.#held.add(code);
    this.#tapped.add(code);
    if (code === "KeyG") this.#gearDown = !this.#gearDown;
    if (code === "KeyX") this.#decoupled = !this.#decoupled;
    if (code === "KeyN") find("network", HTMLElement).toggleAttribute("hidden");
    if (code === "KeyH") find("keys", HTMLElement).toggleAttribute("hidden");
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
    const controls = {
      Forward: this.#axis("KeyW", "KeyS"), Right: this.#axis("KeyD", "KeyA"), Up: this.#axis("Space", "KeyC"),
      Roll: this.#axis("KeyE", "KeyQ"), Aim: aim, GearDown: this.#gearDown, Decoupled: this.#decoupled,
      Fire: this.#down("Mouse0", "KeyF"), Beam: this.#down("Mouse2", "KeyR"), Boost: this.#down("ShiftLeft", "ShiftRight"),
    };
    this.#tapped.clear();
    return controls;
  }
}
