/** @import { Room, Scene, Wish } from "./types.js" */
import { call } from "./bridge.js";
import { find, make, write } from "./dom.js";

const refreshSeconds = 2;

/** The dialog in which a player chooses a room. */
export class Rooms {
  #dialog = find("rooms", HTMLDialogElement);
  #link = find("link", HTMLInputElement);
  #join;
  /** @type {Room | undefined} */
  #here;
  /** The rows as last drawn. They are left alone while nothing changes, so that a button keeps the focus. */
  #shown = "";
  /** When to ask for the list again. It is never while an answer is due. */
  #listAt = 0;
  /** Whether the dialog stays open on arriving, to show a new room's link. */
  #inviting = false;

  /** @param {(wish: Wish) => void} join */
  constructor(join) {
    this.#join = join;
    /** @param {string} id @param {() => void} act */
    const onClick = (id, act) => find(id, HTMLButtonElement).addEventListener("click", act);
    onClick("browse", () => this.#open());
    onClick("quick", () => this.#choose({}));
    onClick("create", () => this.#choose({ Create: true }));
    onClick("hide", () => this.#choose({ Private: true }));
    onClick("copy", () => this.#copy());
    find("by-code", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      const code = find("code", HTMLInputElement).value.trim();
      if (code) this.#choose({ Room: code });
    });
  }

  /** @param {Scene} scene */
  advance({ Room, Listing }) {
    this.#here = Room;
    if (Listing) {
      this.#listAt = performance.now() + 1000 * refreshSeconds;
      if (Listing.Error) write("rooms-status", "The list cannot be fetched now.");
      else this.#show(Listing.Rooms ?? []);
    }
    if (!this.#dialog.open) return;
    find("here", HTMLElement).hidden = !Room;
    if (performance.now() >= this.#listAt) {
      this.#listAt = Infinity;
      call("list", null);
    }
  }

  /** @param {Room} room */
  arrived(room) {
    write("here-text", room.Private ? `You are in the private room ${room.ID}. Only those with its link or code can join.` : `You are in the room ${room.ID}.`);
    this.#link.value = `${location.origin}${location.pathname}?room=${room.ID}`;
    write("rooms-status", "");
    this.#listAt = 0;
    if (!this.#inviting) this.close();
  }

  /** @param {string} why */
  refused(why) {
    this.#open();
    write("rooms-status", why);
  }

  close() {
    this.#dialog.close();
  }

  #open() {
    write("rooms-status", "");
    this.#listAt = 0;
    this.#dialog.showModal();
  }

  /** @param {Wish} wish */
  #choose(wish) {
    this.#inviting = Boolean(wish.Private);
    write("rooms-status", "Joining…");
    this.#join(wish);
  }

  // A page on a LAN is not secure, and has no navigator.clipboard.
  #copy() {
    this.#link.select();
    write("rooms-status", document.execCommand("copy") ? "The link is copied." : "Copy the selected link.");
  }

  /** @param {Room[]} rooms */
  #show(rooms) {
    // The hub's order changes with each join, which would move a button from under the pointer.
    rooms.sort((a, b) => a.ID < b.ID ? 1 : -1);
    const shown = JSON.stringify([rooms, this.#here?.ID]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    find("room-rows", HTMLElement).replaceChildren(...rooms.map(({ ID, Players, MaxPlayers }) => {
      const here = ID === this.#here?.ID, full = Players >= MaxPlayers;
      const button = Object.assign(make("button", here ? "You are here" : full ? "Full" : "Join"), { disabled: here || full });
      button.addEventListener("click", () => this.#choose({ Room: ID }));
      return make("tr", make("td", ID), make("td", `${Players} / ${MaxPlayers}`), make("td", Object.assign(make("div", button), { className: "buttons" })));
    }));
  }
}
