/** @import { Level, Scene, Ship, Vec } from "./types.js" */
import { about, add, cross, dot, ease, length, rotate, scale, sub, unit, vec } from "./math.js";

/** The camera looks at the point this far along the aim, where the crosshair is. */
const convergence = 260;
const chase = 17;

/** A chase camera, which the mouse turns. Where it looks is the pilot's aim. */
export class Camera {
  position = vec(0, 60, 1400);
  forward = vec(0, 0, -1);
  right = vec(1, 0, 0);
  up = vec(0, 1, 0);
  /** The tangent of half the vertical field of view. */
  spread = 0.6;
  /** Zero while there is no ship to steer. */
  aim = vec();
  #heading = vec(0, 0, -1);
  #top = vec(0, 1, 0);
  #distance = chase;
  #flying = false;
  #planet;

  /** @param {Level} level */
  constructor(level) {
    this.#planet = level.Planet;
  }

  /** @param {{ right: number, up: number }} by in radians */
  turn(by) {
    this.#heading = rotate(about(this.#top, -by.right), this.#heading);
    const pitch = about(unit(cross(this.#heading, this.#top)), by.up);
    this.#heading = unit(rotate(pitch, this.#heading));
    this.#top = rotate(pitch, this.#top);
    this.aim = this.#flying ? this.#heading : vec();
  }

  /** Swings in behind a ship that nobody here steers: at once, given Infinity. @param {Ship} ship @param {number} seconds */
  trail(ship, seconds) {
    const nose = rotate(ship.Rotation, vec(0, 0, -1));
    this.#heading = unit(add(this.#heading, sub(nose, this.#heading), ease(5, seconds)));
    if (seconds === Infinity) this.#top = rotate(ship.Rotation, vec(0, 1, 0));
  }

  /** @param {Ship | undefined} ship @param {Scene} scene @param {number} seconds @param {boolean} withGhost */
  follow(ship, scene, seconds, withGhost) {
    if (!ship || !scene.Cockpit) return;
    const shipTop = rotate(ship.Rotation, vec(0, 1, 0)), gravity = scene.Cockpit.Gravity;
    if (ship.Health > 0 && !this.#flying) {
      [this.#heading, this.#top, this.#distance] = [rotate(ship.Rotation, vec(0, 0, -1)), shipTop, chase];
    }
    this.#flying = ship.Health > 0;

    // Up is against gravity, and without any it follows the ship's roll.
    const weightless = length(gravity) === 0, side = unit(cross(this.#heading, this.#top));
    const lean = dot(weightless ? shipTop : unit(scale(gravity, -1)), side);
    this.#top = unit(add(cross(side, this.#heading), side, lean * ease(weightless ? 7 : 2.5, seconds)));

    // The ghost trails the ship, so the camera drops back to keep both in view.
    const ghostGap = withGhost ? Math.min(length(sub(scene.Cockpit.Ghost.Position, ship.Position)), 120) : 0;
    this.#distance += ((this.#flying ? chase + length(ship.Velocity) / 60 + 1.4 * ghostGap : 60) - this.#distance) * ease(3, seconds);
    // An upright screen would otherwise show a slit.
    const widening = Math.max(0.7 * innerHeight / innerWidth, 1);
    this.spread += ((ship.Boosting ? 0.74 : 0.6) * widening - this.spread) * ease(4, seconds);
    this.position = add(add(ship.Position, this.#heading, -this.#distance), this.#top, 3.3 + this.#distance / 10);
    const out = sub(this.position, this.#planet.Center);
    this.position = add(this.position, unit(out), Math.max(this.#planet.Radius + 1.5 - length(out), 0));

    this.forward = unit(sub(add(ship.Position, this.#heading, convergence), this.position));
    this.right = unit(cross(this.forward, this.#top));
    this.up = cross(this.right, this.forward);
  }

  /** Returns a point as right, up and ahead of the camera. @param {Vec} point */
  see(point) {
    const way = sub(point, this.position);
    return vec(dot(way, this.right), dot(way, this.up), dot(way, this.forward));
  }
}
