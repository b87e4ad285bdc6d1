/** @import { Scene } from "./types.js" */
import { call, fetchSession, startClient } from "./bridge.js";
import { Camera } from "./camera.js";
import { find } from "./dom.js";
import { Effects } from "./effects.js";
import { showHud } from "./hud.js";
import { Markers } from "./markers.js";
import { hideNotice, reload, showNotice } from "./notice.js";
import { arrangePanels } from "./panels.js";
import { Pilot } from "./pilot.js";
import { Renderer } from "./renderer.js";
import { watchForTouch } from "./touch.js";
import { Viewer } from "./viewer.js";

/** The last frame's scene, for the console and for tests. @type {Scene | undefined} */
export let scene;

const query = new URLSearchParams(location.search);
let stopped = false;

/** Ends the game with a message. @param {string} title @param {string} advice */
function stop(title, advice) {
  if (stopped) return;
  stopped = true;
  document.body.classList.add("idle");
  showNotice(title, advice, reload);
}

async function play() {
  const canvas = find("view", HTMLCanvasElement);
  const gl = canvas.getContext("webgl2", { alpha: false });
  if (!gl) {
    return stop("This browser has no WebGL 2",
      "Turn on graphics acceleration in its settings and restart it, or open this page in a current Chrome, Edge, Firefox or Safari.");
  }
  canvas.addEventListener("webglcontextlost", () => stop("The graphics driver was reset", "Reload to join again."));
  const session = await fetchSession();
  await startClient(session, () => stop("The client stopped", "The browser's console says why. Reload to try again."));

  const level = call("level", null);
  const renderer = new Renderer(gl, canvas, level, Number(query.get("resolution")));
  const camera = new Camera(level), markers = new Markers(level);
  hideNotice();
  arrangePanels();
  watchForTouch();
  document.body.classList.remove("idle");
  const seat = session.Recording ? new Viewer(camera, () => { renderer.effects = new Effects(); }) : new Pilot(camera, session);

  let last = performance.now();
  /** @param {number} now @param {boolean} draw */
  function frame(now, draw) {
    const seconds = Math.max(now - last, 0) / 1000;
    last = Math.max(now, last);
    scene = seat.advance(seconds);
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
}

play().catch((error) => {
  stop("The arena could not start", "Check that the server is running. The browser's console has the details.");
  throw error;
});
