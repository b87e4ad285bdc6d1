/** @import { Scene } from "./types.js" */
import { call, fetchSession } from "./bridge.js";
import { find, write } from "./dom.js";
import { hideNotice, reload, showNotice } from "./notice.js";
import { keep, kept } from "./storage.js";

/** As game.MaxName. */
const maxName = 16;

/** @type {[title: string, text: string]} */
const unreachable = ["The server cannot be reached", "Check that it is running and that you are online."];

/** What each cause of a disconnect means to a player. @type {Record<string, [title: string, text: string] | undefined>} */
const endings = {
  "left": ["You left the match", ""],
  "shutdown": ["The server has stopped", "Rejoin when it is running again."],
  "kicked": ["You joined from another window", "Rejoin to fly in this one."],
  "server full": ["The match is full", "Try again when a pilot has left."],
  "rejected": ["You were away too long", "The server no longer holds your place, or has been restarted."],
  "protocol violation": ["The connection went wrong", "The browser's console has the details."],
};

/** Gets the player into the match, and back into it. */
export class Lobby {
  /** The name to ask for. Empty leaves it to the server. */
  #name = new URLSearchParams(location.search).get("name")?.trim() ?? "";
  /** Tells the server that this is the same player after a reload. */
  #ticket = kept("ticket") || crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {"out" | "joining" | "in"} */
  #stage = "out";
  #field = find("callsign", HTMLInputElement);

  constructor() {
    keep("ticket", () => this.#ticket);
    addEventListener("pagehide", () => call("leave", null));
    this.#field.addEventListener("input", () => this.#count());
    find("rename", HTMLButtonElement).addEventListener("click", () => this.#askName(""));
    void this.#join();
  }

  /** @param {Scene} scene */
  advance({ State, Cause, Reason }) {
    if (State === "Connected" && this.#stage === "joining") this.#stage = "in";
    if (State !== "Disconnected" || this.#stage === "out") return;
    const refused = Cause === "rejected" && this.#stage === "joining";
    this.#stage = "out";
    console.info(`Disconnected: ${Cause}. ${Reason}`);
    if (refused) this.#askName(Reason);
    else if (Cause === "version mismatch") showNotice("The game has changed", "This page is older than the server.", reload);
    else this.#offerRejoin(endings[Cause] ?? unreachable);
  }

  async #join() {
    const problem = call("checkName", this.#name);
    if (problem) return this.#askName(problem);
    showNotice("Joining…", "");
    // Each time, because a server that has restarted or run for long has another certificate.
    const session = await fetchSession().catch(() => undefined);
    if (!session) return this.#offerRejoin(unreachable);
    const pin = session.Fingerprint && `#${session.Fingerprint}`, socket = location.origin.replace("http", "ws");
    const failure = call("join", { Address: `https://${location.host}${pin},${socket}/play`, Name: this.#name, Ticket: this.#ticket });
    if (failure) {
      console.info(failure);
      return this.#offerRejoin(unreachable);
    }
    this.#stage = "joining";
    hideNotice();
  }

  /** @param {[title: string, text: string]} why */
  #offerRejoin([title, text]) {
    showNotice(title, text, { label: "Rejoin", act: () => void this.#join() });
  }

  /** @param {string} problem */
  #askName(problem) {
    showNotice("Choose a name", problem && `${problem[0].toUpperCase()}${problem.slice(1)}.`, { label: "Join", act: () => this.#takeName(), withName: true });
    this.#field.value = this.#name;
    this.#count();
    this.#field.focus();
    this.#field.select();
  }

  #takeName() {
    const name = this.#field.value.trim();
    if (name === this.#name && this.#stage === "in") return hideNotice();
    this.#name = name;
    const address = new URL(location.href);
    address.searchParams.set("name", name);
    history.replaceState(null, "", address);
    void this.#join();
  }

  #count() {
    const letters = [...this.#field.value.trim()].length;
    write("letters", `${letters} / ${maxName}`);
    find("letters", HTMLElement).classList.toggle("over", letters > maxName);
  }
}
