// Who gets a key: the game, unless the player is typing or has reached a control with Tab, or a dialog is open.
// A control that was only clicked gives the keyboard back.

/** The keys that would work a control, or scroll the page. */
const operating = /^(Arrow|Space|Enter|NumpadEnter)/;

let tabbing = false;
addEventListener("pointerdown", () => { tabbing = false; }, true);
addEventListener("keydown", (event) => { tabbing = event.key === "Tab" || tabbing && event.key !== "Escape"; }, true);

/** Calls handle for each key that is the game's. @param {(event: KeyboardEvent) => void} handle */
export function onKey(handle) {
  addEventListener("keydown", (event) => {
    const { target, code } = event;
    if (document.querySelector("dialog[open]")) return;
    if (event.ctrlKey || event.metaKey || event.altKey || /^(Tab|Shift)/.test(code) && tabbing && target !== document.body) return;
    if (target instanceof HTMLElement && target !== document.body) {
      if (target.matches(":read-write") || tabbing && operating.test(code)) return;
      target.blur();
    }
    if (operating.test(code)) event.preventDefault();
    handle(event);
  });
}
