/** @import { Scene, Session } from "./types.js" */
import { call, startClient } from "./bridge.js";
import { Camera } from "./camera.js";
import { find, write } from "./dom.js";
import { Effects } from "./effects.js";
import { showHud } from "./hud.js";
import { Markers } from "./markers.js";
import { Pilot } from "./pilot.js";
import { Renderer } from "./renderer.js";
import { Viewer } from "./viewer.js";

/** The last frame's scene, for the console and for tests. @type {Scene | undefined} */
export let scene;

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

async function play() {
  const canvas = find("view", HTMLCanvasElement);
  const gl = canvas.getContext("webgl2", { alpha: false });
  if (!gl) {
    return stop("This browser has no WebGL 2",
      "Turn on graphics acceleration in its settings and restart it, or open this page in a current Chrome, Edge, Firefox or Safari.");
  }
  canvas.addEventListener("webglcontextlost", () => stop("The graphics driver was reset", "Reload to join again."));
  /** @type {Session} */
  const session = await (await fetch("session")).json();
  await startClient(session, query.get("name") ?? `Pilot ${Math.floor(10 + 90 * Math.random())}`,
    () => stop("The client stopped", "The browser's console says why. Reload to try again."));

  const level = call("level", null);
  const renderer = new Renderer(gl, canvas, level, Number(query.get("resolution")));
  const camera = new Camera(level), markers = new Markers(level);
  const seat = session.Recording ? new Viewer(camera, () => { renderer.effects = new Effects(); }) : new Pilot(camera, session);
  find("notice", HTMLElement).hidden = true;

  let last = performance.now();
  /** @param {number} now @param {boolean} draw */
  function frame(now, draw) {
    const seconds = Math.max(now - last, 0) / 1000;
    last = Math.max(now, last);
    scene = seat.advance(seconds);
    if (scene.State === "Disconnected") stop("Disconnected", `The reason: ${scene.Reason}. Reload to join again; the server must be running.`);
    const me = scene.Ships?.find((ship) => ship.Mine);
    const { Speed = 1, Paused, Ended } = scene.Timeline ?? {};
    camera.follow(me, scene, seconds, seat.showsGhost);
    renderer.effects.advance(scene, Paused || Ended ? 0 : seconds * Speed);
    markers.advance(scene, seconds);
    showHud(scene, me);
    if (draw) {
      renderer.draw(scene, me, camera, seat.showsGhost);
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
