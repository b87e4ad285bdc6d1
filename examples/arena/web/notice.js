import { find, write } from "./dom.js";

const form = find("notice", HTMLFormElement);

/**
 * Shows a message that waits for the player.
 * @param {string} title @param {string} text
 * @param {{ label: string, act: () => void, withName?: boolean }} [button]
 */
export function showNotice(title, text, button) {
  write("notice-title", title);
  write("notice-text", text);
  write("proceed", button?.label ?? "");
  find("proceed", HTMLElement).hidden = !button;
  find("naming", HTMLElement).hidden = !button?.withName;
  form.onsubmit = (event) => {
    event.preventDefault();
    button?.act();
  };
  form.hidden = false;
  document.exitPointerLock?.();
}

export function hideNotice() {
  // A field would keep the keyboard until the next frame.
  if (document.activeElement instanceof HTMLElement && form.contains(document.activeElement)) document.activeElement.blur();
  form.hidden = true;
}

export const reload = { label: "Reload", act: () => location.reload() };
