import { find } from "./dom.js";

/** Stands in for the keyboard and the mouse on a touch screen. */
export class Touch {
  /** How far the stick is pushed, each way from -1 to 1. */
  stick = { right: 0, forward: 0 };

  /** @param {(right: number, down: number) => void} onDrag takes pixels */
  constructor(onDrag) {
    const stick = find("stick", HTMLElement), pad = find("pad", HTMLElement);
    follow(stick, (event) => this.#push(stick, event), () => this.#setStick(0, 0));
    // The thumb on a button aims too, so that one can fire and follow a target.
    for (const surface of [find("view", HTMLElement), ...pad.querySelectorAll("button")]) {
      follow(surface, (event, previous) => {
        if (event === previous) hold(surface, true);
        else if (event.pointerType !== "mouse") onDrag(event.clientX - previous.clientX, event.clientY - previous.clientY);
      }, () => hold(surface, false));
    }
    pad.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /** @param {HTMLElement} stick @param {PointerEvent} event */
  #push(stick, { clientX, clientY }) {
    const { x, y, width } = stick.getBoundingClientRect(), travel = width / 3;
    const right = (clientX - x - width / 2) / travel, forward = (y + width / 2 - clientY) / travel, past = Math.max(Math.hypot(right, forward), 1);
    this.#setStick(right / past, forward / past);
  }

  /** @param {number} right @param {number} forward */
  #setStick(right, forward) {
    this.stick = { right, forward };
    find("knob", HTMLElement).style.translate = `${55 * right}% ${-55 * forward}%`;
  }
}

/** Shows the touch controls on a phone, and on any other screen from its first touch. */
export function watchForTouch() {
  document.body.classList.toggle("touching", matchMedia("(pointer: coarse)").matches);
  addEventListener("pointerdown", (event) => { if (event.pointerType === "touch") document.body.classList.add("touching"); });
}

export const touching = () => document.body.classList.contains("touching");

/** A button is its key, so that all that listens to the key hears it, voice included. @param {HTMLElement} button @param {boolean} held */
function hold(button, held) {
  if (!button.dataset.key) return;
  button.classList.toggle("held", held);
  document.body.dispatchEvent(new KeyboardEvent(held ? "keydown" : "keyup", { code: button.dataset.key, bubbles: true }));
}

/**
 * Follows one finger at a time from where it lands until it lifts. On landing, both of move's events are the same.
 * @param {HTMLElement} surface @param {(event: PointerEvent, previous: PointerEvent) => void} move @param {() => void} lift
 */
function follow(surface, move, lift) {
  /** @type {PointerEvent | undefined} */
  let last;
  surface.addEventListener("pointerdown", (event) => {
    if (last) return;
    last = event;
    move(event, event);
  });
  addEventListener("pointermove", (event) => {
    if (last?.pointerId !== event.pointerId) return;
    move(event, last);
    last = event;
  });
  for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
    addEventListener(end, (event) => {
      if (last?.pointerId !== event.pointerId) return;
      last = undefined;
      lift();
    });
  }
}
