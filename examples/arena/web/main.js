/** @import { Bridge, Globals, Scene } from "./types.js" */
import { Camera } from "./camera.js";
import { Chat } from "./chat.js";
import { Input } from "./input.js";
import { find, write } from "./dom.js";
import { showHud } from "./hud.js";
import { Markers } from "./markers.js";
import { NetworkPanel } from "./network.js";
import { Renderer } from "./renderer.js";

/** The last frame's scene, for the console and for tests. @type {Scene | undefined} */
export let scene;

const globals = /** @type {Globals} */ (/** @type {unknown} */ (window));
const query = new URLSearchParams(location.search);
let stopped = false;

/** Ends the game with a message. @param {string} title @param {string} advice */
function stop(title, advice) {
  if (stopped) return;
  stopped = true;
  write("notice-title", title);
  write("notice-text", advice);
  find("notice", HTMLElement).hidden = false;
  document.exitPointerLock?.();
}

/**
 * Calls the Go client.
 * @template {keyof Bridge} Name
 * @param {Name} name
 * @param {Parameters<Bridge[Name]>[0]} argument
 * @returns {ReturnType<Bridge[Name]>}
 */
const call = (name, argument) => JSON.parse(globals.arena[name](JSON.stringify(argument)));

async function startClient() {
  const go = new globals.Go();
  const { instance } = await WebAssembly.instantiateStreaming(fetch("client.wasm"), go.importObject);
  go.argv = ["client", await (await fetch("address")).text(), query.get("name") ?? `Pilot ${Math.floor(10 + 90 * Math.random())}`];
  go.run(instance).then(() => stop("The client stopped", "The browser's console says why. Reload to join again."));
}

async function play() {
  const canvas = find("view", HTMLCanvasElement);
  const gl = canvas.getContext("webgl2", { alpha: false });
  if (!gl) {
    return stop("This browser has no WebGL 2",
      "Turn on graphics acceleration in its settings and restart it, or open this page in a current Chrome, Edge, Firefox or Safari.");
  }
  canvas.addEventListener("webglcontextlost", () => stop("The graphics driver was reset", "Reload to join again."));
  await startClient();

  const level = call("level", null);
  const renderer = new Renderer(gl, canvas, level, Number(query.get("resolution")));
  const camera = new Camera(level), input = new Input(canvas), markers = new Markers(level);
  const chat = new Chat((text) => call("say", text));
  const network = new NetworkPanel((settings) => call("configure", settings), () => call("cut", null));
  find("notice", HTMLElement).hidden = true;

  let last = performance.now();
  /** @param {number} now @param {boolean} draw */
  function frame(now, draw) {
    const seconds = Math.max(now - last, 0) / 1000;
    last = Math.max(now, last);
    camera.turn(input.takeTurn(seconds));
    const controls = input.take(camera.aim);
    scene = call("frame", { Seconds: seconds, Controls: controls });
    if (scene.State === "Disconnected") stop("Disconnected", `The reason: ${scene.Reason}. Reload to join again; the server must be running.`);
    const me = scene.Ships?.find((ship) => ship.Mine);
    chat.show(scene.Lines ?? []);
    camera.follow(me, scene, seconds, network.showsGhost);
    renderer.effects.advance(scene, seconds);
    markers.advance(scene, seconds);
    network.record(scene.Stats, seconds);
    showHud(scene, me, controls, input.started);
    if (draw) {
      renderer.draw(scene, me, camera, network.showsGhost);
      markers.draw(scene, me, camera);
    }
  }
  requestAnimationFrame(function animate(now) {
    if (stopped) return;
    frame(now, !renderer.busy);
    requestAnimationFrame(animate);
  });
  // A hidden tab gets no animation frames, and a slow screen few. The match goes on.
  setInterval(() => { if (!stopped && performance.now() - last > 50) frame(performance.now(), false); }, 25);
  addEventListener("pagehide", () => {
    if (!stopped) call("leave", null);
    stop("You left the match", "Reload to join again.");
  });
}

play().catch((error) => {
  stop("The arena could not start", `${error}. Check that the server is running, and reload.`);
  throw error;
});
