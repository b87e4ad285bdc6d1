/** @import { Camera } from "./camera.js" */
/** @import { Colour, Level, Quat, Scene, Ship, Transform, Vec } from "./types.js" */
import { fitToWindow } from "./dom.js";
import { Effects, shine } from "./effects.js";
import { Batch, Program, bindNoise } from "./gl.js";
import { about, add, colourOf, length, onBody, unit, upright, vec, xyz } from "./math.js";
import * as meshes from "./meshes.js";
import * as shaders from "./shaders.js";

const { material } = shaders;
const one = vec(1, 1, 1);
const dustCube = 140;

/** Returns an instance for the solid shader. @param {Vec} at @param {Quat} turn @param {Vec} size @param {number} kind @param {Colour} colour */
const solid = (at, turn, size, kind, colour) => [...xyz(at), kind, ...xyz(turn), turn.W, ...xyz(size), 0, ...colour, 0];

export class Renderer {
  effects = new Effects();
  #gl;
  #canvas;
  #level;
  #programs;
  #batches;
  /** From the coarsest to the finest. */
  #rocks;
  #asteroids;
  #dust = Array.from({ length: 140 }, () => [0, 0, 0].map(() => Math.random() * dustCube));
  #fixedResolution;
  #resolution = Math.min(devicePixelRatio, 1.5);
  #lastDrawn = 0;
  #slowSeconds = 0;
  /** @type {WebGLSync | null} */
  #drawn = null;

  /**
   * @param {WebGL2RenderingContext} gl @param {HTMLCanvasElement} canvas @param {Level} level
   * @param {number} resolution pixels for each CSS pixel, or 0 to suit the machine
   */
  constructor(gl, canvas, level, resolution) {
    this.#gl = gl;
    this.#canvas = canvas;
    this.#level = level;
    this.#fixedResolution = resolution > 0 ? Math.min(resolution, 3) : 0;
    this.#programs = { sky: new Program(gl, shaders.sky), solid: new Program(gl, shaders.solid), glow: new Program(gl, shaders.glow) };
    const solids = (/** @type {number[]} */ mesh) => new Batch(gl, mesh, 2, 4);
    this.#batches = {
      sky: new Batch(gl, meshes.screen, 1, 1), glows: new Batch(gl, meshes.capsule, 1, 3),
      ships: solids(meshes.ship), gear: solids(meshes.gear), cubes: solids(meshes.cube),
    };
    this.#rocks = [0, 1, 2, 3].map((detail) => solids(meshes.ball(detail)));
    this.#asteroids = level.Asteroids.map(({ Center, Radius }, i) => {
      const shade = 0.08 + 0.02 * (i % 7), rust = 0.09 * (i % 5);
      const instance = solid(Center, about(unit(Center), i), vec(Radius, Radius, Radius), material.rock, [shade, shade * (0.95 - rust * 0.7), shade * (0.95 - rust * 1.3)]);
      return { Center, Radius, instance };
    });
    bindNoise(gl);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    gl.blendFunc(gl.ONE, gl.ONE);
  }

  /** Whether a slow GPU is still at an old frame. Another would block the page, and the network with it. */
  get busy() {
    const gl = this.#gl, overdue = performance.now() / 1000 - this.#lastDrawn > 1 / 30 || this.#resolution < 1;
    return overdue && this.#drawn !== null && gl.getSyncParameter(this.#drawn, gl.SYNC_STATUS) !== gl.SIGNALED;
  }

  /** @param {Scene} scene @param {Ship | undefined} me @param {Camera} camera @param {boolean} withGhost */
  draw(scene, me, camera, withGhost) {
    const time = performance.now() / 1000, { glows } = this.#batches;
    this.#fit(time);
    this.#addAsteroids(camera);
    this.#addHangar(time);
    for (const ship of scene.Ships ?? []) this.#addShip(ship);
    for (const { Position, Velocity, Hue } of scene.Bolts ?? []) {
      shine(glows, Position, add(Position, Velocity, 0.028), 0.8, colourOf(Hue), 2.2);
    }
    if (scene.Crate) this.#addCrate(scene.Crate.Position, time);
    if (withGhost && scene.Cockpit) this.#addGhost(scene.Cockpit.Ghost);
    if (me) this.#addDust(camera, me.Velocity);
    this.effects.draw(glows, scene);
    this.#paint(camera, time);
  }

  /** Sizes the canvas, with fewer pixels after each second of slow frames. @param {number} time */
  #fit(time) {
    const frame = time - this.#lastDrawn;
    this.#lastDrawn = time;
    this.#slowSeconds = frame > 1 / 25 ? this.#slowSeconds + Math.min(frame, 0.25) : 0;
    if (this.#slowSeconds > 1) [this.#resolution, this.#slowSeconds] = [Math.max(this.#resolution * 0.75, 0.35), 0];
    fitToWindow(this.#canvas, this.#fixedResolution || this.#resolution);
  }

  /** @param {Camera} camera @param {number} time */
  #paint(camera, time) {
    const gl = this.#gl, { width, height } = this.#canvas, { Planet, Hangar } = this.#level, { sky, glows, ships, gear, cubes } = this.#batches;
    const uniforms = {
      eye: xyz(camera.position), right: xyz(camera.right), up: xyz(camera.up), forward: xyz(camera.forward),
      lens: [camera.spread * width / height, camera.spread, 2 * camera.spread / height],
      planet: [Planet.Radius, Planet.AirHeight, time], hangarCentre: xyz(Hangar.Center), hangarHalf: xyz(Hangar.HalfSize),
    };
    gl.viewport(0, 0, width, height);
    gl.depthMask(true);
    gl.disable(gl.BLEND);
    gl.clear(gl.DEPTH_BUFFER_BIT);

    this.#programs.sky.use(uniforms);
    sky.add([0, 0, 0, 0]);
    sky.flush();

    this.#programs.solid.use(uniforms);
    for (const batch of [ships, gear, cubes]) batch.flush();
    gl.enable(gl.CULL_FACE);
    for (const batch of this.#rocks) batch.flush();
    gl.disable(gl.CULL_FACE);

    gl.depthMask(false);
    gl.enable(gl.BLEND);
    this.#programs.glow.use(uniforms);
    glows.flush();
    gl.deleteSync(this.#drawn);
    this.#drawn = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
  }

  /** @param {Camera} camera */
  #addAsteroids(camera) {
    const { width, height } = this.#canvas;
    for (const { Center, Radius, instance } of this.#asteroids) {
      const seen = camera.see(Center), reach = seen.Z * camera.spread + 3 * Radius;
      if (Math.abs(seen.Y) > reach || Math.abs(seen.X) > reach * width / height) continue;
      const pixels = Radius / length(seen) * height / 2 / camera.spread;
      if (pixels > 0.5) this.#rocks[pixels > 36 ? 3 : pixels > 10 ? 2 : pixels > 2.5 ? 1 : 0].add(instance);
    }
  }

  /** @param {number} time */
  #addHangar(time) {
    const { Walls, Pad, Hangar } = this.#level, { cubes, glows } = this.#batches, half = Hangar.HalfSize;
    for (const wall of Walls) cubes.add(solid(wall.Center, upright, wall.HalfSize, material.panels, [0.09, 0.115, 0.17]));
    cubes.add(solid(Pad.Center, upright, Pad.HalfSize, material.pad, [0.04, 0.05, 0.06]));
    const at = (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ z) => add(Hangar.Center, vec(x, y, z));
    for (const side of [-1, 1]) {
      const corners = [[-1, -1], [-1, 1], [1, 1], [1, -1]].map(([x, y]) => at(x * (half.X - 1), y * (half.Y - 1), side * (half.Z + 1)));
      corners.forEach((corner, i) => shine(glows, corner, corners[(i + 1) % 4], 1.3, [0.02, 0.35, 1], 1.1));
      for (const z of [-42, -14, 14, 42]) cubes.add(solid(at(side * 22, half.Y, z), upright, vec(1.2, 0.4, 10), material.lamp, [2, 2.4, 3]));
      // Lights that run in towards the pad.
      for (let z = 26; z < 76; z += 8) {
        for (const x of [-12, 12]) {
          const lamp = at(x, 1 - half.Y, side * z);
          shine(glows, lamp, lamp, 1.3, [0.1, 1, 0.4], 0.6 + 1.6 * Math.max(Math.sin(5 * time + z / 9), 0) ** 4);
        }
      }
    }
  }

  /** @param {Ship} ship */
  #addShip(ship) {
    const { ships, gear, glows } = this.#batches, colour = colourOf(ship.Hue);
    if (ship.Health === 0) return;
    ships.add(solid(ship.Position, ship.Rotation, one, material.paint, colour));
    if (ship.Gear > 0) gear.add(solid(ship.Position, ship.Rotation, vec(ship.Gear, ship.Gear, ship.Gear), material.paint, colour));
    const flame = (0.2 + length(ship.Velocity) / 50) * (0.85 + 0.3 * Math.random());
    for (const nozzle of meshes.nozzles) {
      shine(glows, onBody(ship, nozzle), onBody(ship, add(nozzle, vec(0, 0, flame))), ship.Boosting ? 1 : 0.7, ship.Boosting ? [1, 0.35, 0.05] : [0.1, 0.45, 1], 1.7);
    }
    meshes.wingtips.forEach((tip, side) => shine(glows, onBody(ship, tip), onBody(ship, tip), 0.4, side ? [0, 1, 0.1] : [1, 0, 0], 1.5));
  }

  /** @param {Vec} at @param {number} time */
  #addCrate(at, time) {
    const { cubes, glows } = this.#batches, turn = about(unit(vec(1, 2, 1)), time);
    cubes.add(solid(at, turn, vec(1.3, 1.3, 1.3), material.paint, [0.1, 0.08, 0.06]));
    for (const band of [vec(1.36, 0.7, 0.7), vec(0.7, 1.36, 0.7), vec(0.7, 0.7, 1.36)]) cubes.add(solid(at, turn, band, material.lamp, [3, 1, 0.1]));
    shine(glows, at, at, 9, [1, 0.45, 0.05], 0.6);
  }

  /** @param {Transform} ghost */
  #addGhost(ghost) {
    for (const side of [-1, 1]) {
      const points = meshes.outline.map(({ X, Y, Z }) => onBody(ghost, vec(side * X, Y, Z)));
      points.slice(1).forEach((point, i) => shine(this.#batches.glows, points[i], point, 0.14, [0.3, 1, 0.8], 1.5));
    }
  }

  /** Motes around the camera, which show speed where there is nothing else. @param {Camera} camera @param {Vec} velocity */
  #addDust(camera, velocity) {
    const eye = xyz(camera.position), strength = Math.min(length(velocity) / 200, 0.6);
    for (const mote of this.#dust) {
      const [x, y, z] = mote.map((part, axis) => part + dustCube * Math.round((eye[axis] - part) / dustCube));
      shine(this.#batches.glows, vec(x, y, z), add(vec(x, y, z), velocity, 0.03), 0.05, [0.5, 0.7, 1], strength);
    }
  }
}
