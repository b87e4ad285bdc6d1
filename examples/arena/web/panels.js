import { find } from "./dom.js";

/** As in layout.css. */
const smallScreen = matchMedia("(max-width: 900px), (max-height: 560px)");

/** On a small screen the panels start folded, and opening one folds the others. */
export function arrangePanels() {
  const arrange = () => {
    for (const panel of document.querySelectorAll("details")) {
      panel.open = false;
      panel.name = smallScreen.matches ? "panels" : "";
      panel.open = !smallScreen.matches;
    }
  };
  smallScreen.addEventListener("change", arrange);
  arrange();
}

/** Folds or unfolds a panel. @param {string} id */
export function togglePanel(id) {
  find(id, HTMLDetailsElement).toggleAttribute("open");
}
