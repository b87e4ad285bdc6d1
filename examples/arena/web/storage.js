// What outlives a reload. It is stored only while the page is gone, so that a duplicated tab is another player.
// A browser may forbid storage, and then a reload starts afresh.

/** @param {string} key @param {() => string} value is read as the page goes */
export function keep(key, value) {
  addEventListener("pagehide", () => {
    try {
      sessionStorage.setItem(key, value());
    } catch {}
  });
}

/** Takes what the last page in this window kept, or "". @param {string} key */
export function kept(key) {
  try {
    const value = sessionStorage.getItem(key);
    sessionStorage.removeItem(key);
    return value ?? "";
  } catch {
    return "";
  }
}
