/** @import { Room, Scene, Session, Wish } from "./types.js" */
import { call, fetchSession } from "./bridge.js";
import { find, write } from "./dom.js";
import { hideNotice, reload, showNotice } from "./notice.js";
import { Rooms } from "./rooms.js";
import { keep, kept } from "./storage.js";

/** As game.MaxName and game.MainRoom. */
const maxName = 16, mainRoom = "main";

/** @type {[title: string, text: string]} */
const unreachable = ["The server cannot be reached", "Check that it is running and that you are online."];

/** What each cause of a disconnect means to a player. @type {Record<string, [title: string, text: string] | undefined>} */
const endings = {
  "left": ["You left the match", ""],
  "shutdown": ["The server has stopped", "Rejoin when it is running again."],
  "kicked": ["You joined from another window", "Rejoin to fly in this one."],
  "server full": ["No seat is free", "Try again when a pilot has left, or choose another room."],
  "no room": ["There is no such room", "Check the code. A room closes when it has been empty for a while."],
  "rejected": ["You were away too long", "The server no longer holds your place, or has been restarted."],
  "protocol violation": ["The connection went wrong", "The browser's console has the details."],
};

/** Changes the page's address, without loading it. @param {string} key @param {string | undefined} value */
function remember(key, value) {
  const address = new URL(location.href);
  if (value === undefined) address.searchParams.delete(key);
  else address.searchParams.set(key, value);
  history.replaceState(null, "", address);
}

/** Gets the player into a room, and back into it. */
export class Lobby {
  /** The name to ask for. Empty leaves it to the server. */
  #name = new URLSearchParams(location.search).get("name")?.trim() ?? "";
  /** Tells the server that this is the same player after a reload. */
  #ticket = kept("ticket") || crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {"out" | "joining" | "in"} */
  #stage = "out";
  /** The room that the player is in, or is asking for. @type {Wish} */
  #wish = { Room: new URLSearchParams(location.search).get("room")?.trim() || mainRoom };
  /** @type {Session | undefined} */
  #session;
  #rooms = new Rooms((wish) => void this.#join(wish));
  #field = find("callsign", HTMLInputElement);

  /** @param {Session} session */
  constructor(session) {
    keep("ticket", () => this.#ticket);
    addEventListener("pagehide", () => call("leave", null));
    this.#field.addEventListener("input", () => this.#count());
    find("rename", HTMLButtonElement).addEventListener("click", () => this.#askName(""));
    void this.#join(this.#wish, session);
  }

  /** @param {Scene} scene */
  advance(scene) {
    const { State, Cause, Reason, Room, Joining, Failure } = scene;
    this.#rooms.advance(scene);
    if (Failure && Room && this.#stage === "joining") {
      // The hub had no seat, so the player is still in the old room.
      this.#stage = "in";
      this.#wish = { Room: Room.ID };
      this.#rooms.refused((endings[Failure.Cause] ?? unreachable).join(". "));
    } else if (Failure) this.#end(Failure.Cause, Failure.Text);
    else if (Joining || this.#stage === "out") return;
    else if (State === "Disconnected") this.#end(Cause, Reason);
    else if (Room && this.#stage === "joining") this.#arrive(Room);
  }

  /** Puts the room in the page's address, so that a reload comes back to it. @param {Room} room */
  #arrive(room) {
    this.#stage = "in";
    this.#wish = { Room: room.ID };
    remember("room", room.ID === mainRoom ? undefined : room.ID);
    this.#showLinks();
    this.#rooms.arrived(room);
  }

  /** @param {string} cause @param {string} reason */
  #end(cause, reason) {
    const joining = this.#stage === "joining", noSeat = cause === "no room" || cause === "server full";
    this.#stage = "out";
    console.info(`Disconnected: ${cause}. ${reason}`);
    if (noSeat && this.#wish.Room === mainRoom) return void this.#join({});
    this.#rooms.close();
    if (cause === "rejected" && joining) this.#askName(reason);
    else if (cause === "version mismatch") showNotice("The game has changed", "This page is older than the server.", reload);
    else if (noSeat) showNotice(...endings[cause] ?? unreachable, { label: "Quick play", act: () => void this.#join({}) });
    else this.#offerRejoin(endings[cause] ?? unreachable);
  }

  /** @param {Wish} wish @param {Session} [fresh] a session that has just been fetched */
  async #join(wish = this.#wish, fresh) {
    const problem = call("checkName", this.#name);
    if (problem) return this.#askName(problem);
    if (this.#stage === "out") showNotice("Joining…", "");
    // Each time, because a server that has restarted may have other ports.
    this.#session = fresh ?? await fetchSession().catch((error) => void console.info(error));
    if (!this.#session) {
      this.#rooms.close();
      return this.#offerRejoin(unreachable);
    }
    this.#wish = wish;
    call("join", { ...wish, Site: this.#session.Site, Name: this.#name, Ticket: this.#ticket });
    this.#stage = "joining";
    hideNotice();
  }

  #showLinks() {
    const { Inspector = "", Operator = "", HTTPS } = this.#session ?? {}, room = this.#wish.Room;
    const inspector = room === mainRoom && Inspector || Operator && `${Operator}room/${room}/`;
    Object.assign(find("inspector", HTMLAnchorElement), { href: inspector, hidden: !inspector });
    Object.assign(find("secure", HTMLAnchorElement), { href: location.href.replace("http:", "https:"), hidden: isSecureContext || !HTTPS });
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
    remember("name", name);
    void this.#join();
  }

  #count() {
    const letters = [...this.#field.value.trim()].length;
    write("letters", `${letters} / ${maxName}`);
    find("letters", HTMLElement).classList.toggle("over", letters > maxName);
  }
}
