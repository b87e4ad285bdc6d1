/** @import { Line } from "./types.js" */
import { find, make } from "./dom.js";

const keptLines = 40;

export class Chat {
  #lines = find("lines", HTMLOListElement);

  /** @param {(text: string) => boolean} say */
  constructor(say) {
    const box = find("say", HTMLInputElement);
    addEventListener("keydown", (event) => { if (event.key === "Enter" && !(event.target instanceof HTMLButtonElement)) box.focus(); });
    box.addEventListener("keydown", (event) => {
      event.stopPropagation(); // Typing does not fly the ship.
      if (event.key === "Escape") box.blur();
      if (event.key !== "Enter" || event.isComposing) return;
      if (box.value && !say(box.value)) return this.show([{ From: "", Text: "Not sent: the server cannot be reached. Try again." }]);
      box.value = "";
      box.blur();
    });
  }

  /** @param {Line[]} lines */
  show(lines) {
    for (const { From, Text } of lines) {
      const item = From ? make("li", make("bdi", From), Text) : make("li", Text);
      item.classList.toggle("news", !From);
      this.#lines.append(item);
    }
    while (this.#lines.childElementCount > keptLines) this.#lines.firstElementChild?.remove();
  }
}
