/** @import { Scene } from "./types.js" */
import { find, make } from "./dom.js";
import { onKey } from "./keyboard.js";
import { keep, kept } from "./storage.js";

const keptLines = 200, keptNews = 5, newsSeconds = 10;

/** What players say, and apart from it the server's news. */
export class Chat {
  #lines = find("lines", HTMLOListElement);
  #feed = find("feed", HTMLOListElement);
  #box = find("say", HTMLInputElement);
  #say;
  #linkIsUp = false;
  /** Sent, and not yet answered by the server. @type {string[]} */
  #unanswered = [];
  /** Whether the newest line is in view, and should stay so. */
  #following = true;

  /** @param {(text: string) => boolean} say */
  constructor(say) {
    this.#say = say;
    this.#box.value = kept("chat");
    keep("chat", () => [...this.#unanswered, this.#box.value].join(" ").trim());
    onKey((event) => { if (event.key === "Enter") this.#box.focus(); });
    this.#box.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Enter") this.#send();
      else if (event.key === "Escape") this.#box.blur();
      else if (event.key === "PageUp" || event.key === "PageDown") this.#lines.scrollBy(0, (event.key === "PageUp" ? -0.8 : 0.8) * this.#lines.clientHeight);
    });
    new ResizeObserver(() => { if (this.#following) this.#lines.scrollTop = this.#lines.scrollHeight; }).observe(this.#lines);
    this.#lines.addEventListener("scroll", () => { this.#following = this.#atEnd(); });
  }

  /** @param {Scene} scene @param {boolean} linkIsUp */
  advance({ State, Ships, Lines = [] }, linkIsUp) {
    this.#linkIsUp = linkIsUp;
    const me = Ships?.find((ship) => ship.Mine)?.Name;
    for (const line of Lines) {
      if (line.Refused) this.#giveBack(this.#unanswered.splice(0, 1), line.Text);
      else if (!line.From) this.#announce(line.Text);
      else this.#add(make("li", make("b", make("bdi", line.From)), make("bdi", line.Text)));
      if (line.From === me) this.#unanswered.shift();
    }
    // A resumed session still delivers them. One that has ended never will.
    if (State !== "Connected" && State !== "Reconnecting" && this.#unanswered.length > 0) {
      this.#giveBack(this.#unanswered.splice(0), "The server did not confirm this. It is back in the box.");
    }
  }

  #send() {
    const text = this.#box.value;
    if (text.trim()) {
      if (!this.#linkIsUp) return this.#remark("Not sent: there is no connection. Your text stays in the box.");
      if (!this.#say(text)) return this.#remark("Not sent: the line is too long.");
      this.#unanswered.push(text);
    }
    this.#box.value = "";
    this.#box.blur();
  }

  /** @param {string[]} texts @param {string} why */
  #giveBack(texts, why) {
    this.#box.value = [...texts, this.#box.value].filter(Boolean).join(" ");
    this.#remark(why);
  }

  /** @param {string} text */
  #remark(text) {
    if (this.#lines.lastChild?.textContent !== text) this.#add(Object.assign(make("li", text), { className: "remark" }));
  }

  #atEnd() {
    return this.#lines.scrollHeight - this.#lines.scrollTop - this.#lines.clientHeight < 4;
  }

  /** @param {HTMLElement} item */
  #add(item) {
    this.#following = this.#atEnd();
    this.#lines.append(item);
    if (this.#lines.childElementCount > keptLines) this.#lines.firstElementChild?.remove();
    if (this.#following) this.#lines.scrollTop = this.#lines.scrollHeight;
  }

  /** @param {string} text */
  #announce(text) {
    const item = make("li", text);
    this.#feed.prepend(item);
    this.#feed.children[keptNews]?.remove();
    setTimeout(() => item.remove(), 1000 * newsSeconds);
  }
}
