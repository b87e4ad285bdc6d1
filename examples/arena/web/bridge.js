/** @import { Bridge, Globals, Session } from "./types.js" */

const globals = /** @type {Globals} */ (/** @type {unknown} */ (window));

/**
 * Calls the Go client.
 * @template {keyof Bridge} Name
 * @param {Name} name
 * @param {Parameters<Bridge[Name]>[0]} argument
 * @returns {ReturnType<Bridge[Name]>}
 */
export const call = (name, argument) => JSON.parse(globals.arena[name](JSON.stringify(argument)));

/** @returns {Promise<Session>} */
export const fetchSession = async () => (await fetch("session", { signal: AbortSignal.timeout(10_000) })).json();

/** @param {Session} session @param {() => void} onExit */
export async function startClient(session, onExit) {
  const go = new globals.Go();
  const { instance } = await WebAssembly.instantiateStreaming(fetch("client.wasm"), go.importObject);
  if (session.Recording) globals.recording = new Uint8Array(await (await fetch(session.Recording)).arrayBuffer());
  go.run(instance).then(onExit);
  delete globals.recording; // The client has its own copy.
}
