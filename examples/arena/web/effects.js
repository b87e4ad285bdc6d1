/** @import { Batch } from "./gl.js" */
/** @import { Colour, Scene, Vec } from "./types.js" */
import { add, anyDirection, colourOf, length, onBody, scale, sub, vec, xyz } from "./math.js";
import { nozzles } from "./meshes.js";

const maxSparks = 3000, trailSeconds = 1.6, trailStep = 1 / 30;
/** @type {Colour} */
const fire = [1, 0.25, 0.03];

/**
 * Adds a light between two points.
 * @param {Batch} glows @param {Vec} from @param {Vec} to @param {number} radius @param {Colour} colour
 */
export function shine(glows, from, to, radius, colour, strength = 1, roundEnds = true) {
  glows.add([...xyz(from), radius, ...xyz(to), Number(roundEnds), ...colour, strength]);
}

/** What lingers after the moment: sparks, beams and engine trails. None of it affects the game. */
export class Effects {
  #now = 0;
  /** @type {{ from: Vec, to: Vec, velocity: Vec, radius: number, colour: Colour, born: number, life: number }[]} */
  #sparks = [];
  /** By ship, newest first. @type {Map<string, { born: number, at: Vec[], strength: number }[]>} */
  #trails = new Map();

  /** @param {Vec} from @param {Vec} to @param {Vec} velocity @param {number} radius @param {Colour} colour @param {number} life */
  #spark(from, to, velocity, radius, colour, life) {
    if (this.#sparks.length < maxSparks) this.#sparks.push({ from, to, velocity, radius, colour, life, born: this.#now });
  }

  /** @param {Scene} scene @param {number} seconds */
  advance({ Ships = [], Beams = [], Blasts = [] }, seconds) {
    const now = this.#now += seconds;
    this.#sparks = this.#sparks.filter((spark) => now < spark.born + spark.life);
    for (const { From, To, Hue } of Beams) {
      this.#spark(From, To, vec(), 1.3, colourOf(Hue), 0.5);
      this.#spark(From, To, vec(), 0.35, [1, 1, 1], 0.3);
    }
    for (const { At, Fatal, Hit } of Blasts) {
      this.#spark(At, At, vec(), Fatal ? 55 : Hit ? 9 : 4, fire, Fatal ? 0.7 : 0.25);
      for (let i = 0; i < (Fatal ? 70 : 8); i++) {
        const velocity = scale(anyDirection(), (Fatal ? 70 : 40) * (0.2 + Math.random()));
        this.#spark(At, add(At, velocity, 0.06), velocity, Fatal ? 0.6 : 0.3, [1, 0.55, 0.15], (Fatal ? 1.5 : 0.4) * (0.4 + Math.random()));
        if (Fatal && i % 4 === 0) this.#spark(At, At, scale(velocity, 0.2), 10, fire, 0.6 + Math.random());
      }
    }
    this.#trails = new Map(Ships.filter((ship) => ship.Health > 0).map((ship) => {
      const trail = (this.#trails.get(ship.ID) ?? []).filter((point) => now < point.born + trailSeconds);
      // The newest point stays on the nozzles until it is time for another.
      if (trail.length > 1 && trail[0].born - trail[1].born < trailStep) trail.shift();
      const strength = Math.min(length(ship.Velocity) / 110, 1.4);
      return [ship.ID, [{ born: now, at: nozzles.map((nozzle) => onBody(ship, nozzle)), strength }, ...trail]];
    }));
  }

  /** @param {Batch} glows @param {Scene} scene */
  draw(glows, { Ships = [] }) {
    for (const { from, to, velocity, radius, colour, born, life } of this.#sparks) {
      const age = this.#now - born, left = 1 - age / life, flown = age * (1 + left) / 2;
      shine(glows, add(from, velocity, flown), add(to, velocity, flown), radius, colour, 1.8 * left * left);
    }
    for (const ship of Ships) {
      const trail = this.#trails.get(ship.ID) ?? [], colour = colourOf(ship.Hue);
      for (let i = 1; i < trail.length; i++) {
        const { born, at, strength } = trail[i - 1], left = 1 - (this.#now - born) / trailSeconds;
        if (length(sub(at[0], trail[i].at[0])) > 100) break;
        at.forEach((point, side) => shine(glows, point, trail[i].at[side], ship.Mine ? 0.25 : 0.9, colour, (ship.Mine ? 0.7 : 1) * strength * left * left, false));
      }
    }
  }
}
