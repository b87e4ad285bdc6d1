/** @import { Camera } from "./camera.js" */
/** @import { Level, Scene, Ship, Vec } from "./types.js" */
import { find, fitToWindow, penOf } from "./dom.js";
import { cssColourOf, length, sub } from "./math.js";

const leadRange = 650, lineHeight = 14;
/** A loudspeaker, as in style.css. */
const speaker = new Path2D("M-7-2.5h3l4-4v13l-4-4h-3ZM2-3.5a4 4 0 0 1 0 7ZM3-7a7.5 7.5 0 0 1 0 14v-1.5a6 6 0 0 0 0-11Z");

/** Draws the crosshair, and the labels of things in the world. */
export class Markers {
  #canvas = find("markers", HTMLCanvasElement);
  #pen = penOf(this.#canvas);
  /** How lately the player hit and was hit, from 1 down to 0. */
  #hit = 0;
  #hurt = 0;
  #pad;
  /** The middles and widths of this frame's captions. @type {{ x: number, y: number, width: number }[]} */
  #captions = [];

  /** @param {Level} level */
  constructor(level) {
    this.#pad = level.Pad.Center;
  }

  /** @param {Scene} scene @param {number} seconds */
  advance({ Blasts = [] }, seconds) {
    this.#hit = Blasts.some((blast) => blast.ByMe && blast.Hit) ? 1 : Math.max(this.#hit - 4 * seconds, 0);
    this.#hurt = Blasts.some((blast) => blast.OnMe) ? 1 : Math.max(this.#hurt - 2.5 * seconds, 0);
  }

  /** @param {Scene} scene @param {Ship | undefined} me @param {Camera} camera */
  draw(scene, me, camera) {
    const pen = this.#pen;
    fitToWindow(this.#canvas, devicePixelRatio);
    pen.reset();
    if (!me) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(innerWidth / 2, innerHeight / 2);
    Object.assign(pen, { font: "600 13px system-ui, sans-serif", textAlign: "center", lineWidth: 1.5 });

    this.#captions = [];
    this.#label(camera, this.#pad, "Pad", "#7dffb0");
    if (scene.Crate && scene.Crate.Carrier !== me.ID) this.#label(camera, scene.Crate.Position, "Crate", "#ffc45c");
    const distance = (/** @type {Ship} */ ship) => length(sub(ship.Position, me.Position));
    for (const ship of (scene.Ships ?? []).toSorted((a, b) => distance(a) - distance(b))) {
      if (!ship.Mine && ship.Health > 0) this.#target(camera, ship, !scene.Timeline && distance(ship) < leadRange);
    }
    if (!scene.Timeline) this.#crosshair();
  }

  /** Returns a point in pixels from the centre. One out of view lies on a ring, in its direction. @param {Camera} camera @param {Vec} point */
  #project(camera, point) {
    const seen = camera.see(point), perMetre = innerHeight / 2 / camera.spread / seen.Z;
    const x = seen.X * perMetre, y = -seen.Y * perMetre;
    if (seen.Z > 1 && Math.abs(x) < innerWidth / 2 && Math.abs(y) < innerHeight / 2) return { x, y, perMetre, inView: true };
    const ring = 0.33 * Math.min(innerWidth, innerHeight) / (Math.hypot(seen.X, seen.Y) || 1);
    return { x: seen.X * ring, y: -seen.Y * ring, perMetre: 0, inView: false };
  }

  /** @param {Camera} camera @param {Vec} point @param {string} text @param {string} colour */
  #label(camera, point, text, colour, size = 0) {
    const pen = this.#pen, at = this.#project(camera, point), reach = Math.min(Math.max(size * at.perMetre, 7), 80);
    pen.strokeStyle = pen.fillStyle = colour;
    if (at.inView || !size) this.#caption(at.inView ? `${text}  ${length(camera.see(point)).toFixed(0)} m` : text, at.x, at.y - reach - 7);
    pen.save();
    pen.translate(at.x, at.y);
    if (at.inView) {
      for (let corner = 0; corner < 4; corner++, pen.rotate(Math.PI / 2)) pen.stroke(new Path2D(`M${reach - 4} ${reach}h4v-4`));
    } else {
      pen.rotate(Math.atan2(at.y, at.x));
      pen.globalAlpha = 0.75;
      pen.fill(new Path2D("M7 0L-4 5L-1 0L-4-5Z"));
    }
    pen.restore();
    return { ...at, reach };
  }

  /** Keeps a caption in the window, and leaves it out if it would cover an earlier one. @param {string} text @param {number} x @param {number} y */
  #caption(text, x, y) {
    const pen = this.#pen, { width } = pen.measureText(text), edge = (innerWidth - width) / 2;
    [x, y] = [Math.min(Math.max(x, -edge), edge), Math.max(y, lineHeight - innerHeight / 2)];
    if (this.#captions.some((other) => Math.abs(other.x - x) < (other.width + width) / 2 && Math.abs(other.y - y) < lineHeight)) return;
    this.#captions.push({ x, y, width });
    pen.save();
    Object.assign(pen, { strokeStyle: "#04060db0", lineWidth: 3, lineJoin: "round" });
    pen.strokeText(text, x, y);
    pen.restore();
    pen.fillText(text, x, y);
  }

  /** @param {Camera} camera @param {Ship} ship @param {boolean} inRange */
  #target(camera, ship, inRange) {
    const pen = this.#pen, at = this.#label(camera, ship.Position, ship.Name, cssColourOf(ship.Hue), 5.5);
    if (ship.Speaking) this.#speaker(at.x, at.y - at.reach - (at.inView ? 30 : 12));
    if (!at.inView) return;
    pen.fillRect(at.x - 14, at.y + at.reach + 5, 28 * ship.Health / 100, 2);
    const lead = this.#project(camera, ship.Lead);
    if (!inRange || !lead.inView) return;
    pen.beginPath();
    pen.arc(lead.x, lead.y, 3.5, 0, 2 * Math.PI);
    pen.stroke();
    pen.globalAlpha = 0.3;
    pen.stroke(new Path2D(`M${at.x} ${at.y}L${lead.x} ${lead.y}`));
    pen.globalAlpha = 1;
  }

  /** @param {number} x @param {number} y */
  #speaker(x, y) {
    const pen = this.#pen;
    pen.save();
    pen.translate(x, y);
    pen.fill(new Path2D("M-11 0a11 11 0 0 0 22 0a11 11 0 0 0-22 0"));
    pen.fillStyle = "#04060d";
    pen.translate(-1, 0);
    pen.fill(speaker);
    pen.restore();
  }

  #crosshair() {
    const pen = this.#pen;
    pen.strokeStyle = "#ffffffd0";
    pen.stroke(new Path2D("M-16 0h9M16 0h-9M0-16v9M0 16v-9M-1 0h2"));
    pen.strokeStyle = `rgb(255 90 70 / ${this.#hit})`;
    pen.lineWidth = 3;
    pen.stroke(new Path2D("M8 8l9 9M-8 8l-9 9M8-8l9-9M-8-8l-9-9"));
    if (this.#hurt === 0) return;
    const glow = pen.createRadialGradient(0, 0, innerHeight * 0.45, 0, 0, innerWidth * 0.7);
    glow.addColorStop(0, "rgb(255 30 20 / 0)");
    glow.addColorStop(1, `rgb(255 30 20 / ${0.5 * this.#hurt})`);
    pen.fillStyle = glow;
    pen.fillRect(-innerWidth / 2, -innerHeight / 2, innerWidth, innerHeight);
  }
}
