// The choices live in the address, so that a link can name a player or an entity.

export const choices = () => new URLSearchParams(location.hash.slice(1));

/** An empty value takes a choice back. @param {Record<string, string>} changes */
export function choose(changes) {
  const all = choices();
  for (const [name, value] of Object.entries(changes)) {
    if (value) all.set(name, value);
    else all.delete(name);
  }
  history.replaceState(null, "", `#${all}`);
}
