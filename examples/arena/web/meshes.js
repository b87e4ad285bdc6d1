// A solid's vertex is two vec4s: its position, and its paint. A paint's fourth
// part is how much of the instance's colour it takes.
/** @import { Vec } from "./types.js" */
import { add, unit, vec, xyz } from "./math.js";

const tinted = [1, 1, 1, 1], plating = [0.62, 0.66, 0.72, 0], dark = [0.07, 0.08, 0.1, 0], glass = [0.02, 0.12, 0.2, 0];

/** @param {Vec[]} corners @param {number[]} paint */
const painted = (corners, paint) => corners.flatMap((corner) => [...xyz(corner), 1, ...paint]);

/** Skins rings of the same size, and closes both ends. @param {Vec[][]} rings */
function loft(rings) {
  const fan = (/** @type {Vec[]} */ ring) => ring.slice(2).flatMap((corner, i) => [ring[0], ring[i + 1], corner]);
  const sides = rings.slice(1).flatMap((ring, r) => ring.flatMap((corner, i) => {
    const next = (i + 1) % ring.length;
    return [rings[r][i], rings[r][next], corner, corner, rings[r][next], ring[next]];
  }));
  return [...fan(rings[0]), ...sides, ...fan(rings[rings.length - 1])];
}

/** A six-sided body along Z. @param {number} x @param {[z: number, y: number, width: number, height: number][]} sections */
const tube = (x, sections) => loft(sections.map(([z, y, width, height]) =>
  [[1, 0], [0.5, 1], [-0.5, 1], [-1, 0], [-0.5, -1], [0.5, -1]].map(([across, up]) => vec(x + across * width, y + up * height, z))));

/** A wing, by its sections from root to tip. @param {[x: number, y: number, front: number, back: number][]} sections */
const wing = (sections) => loft(sections.map(([x, y, front, back]) => {
  const spar = 0.35 * front + 0.65 * back, half = 0.04 * (back - front);
  return [vec(x, y, front), vec(x - half / 2, y + half, spar), vec(x, y, back), vec(x + half / 2, y - half, spar)];
}));

/** @param {Vec[]} corners */
const mirrored = (corners) => [...corners, ...corners.map(({ X, Y, Z }) => vec(-X, Y, Z))];

export const nozzles = [vec(-1.15, 0, 2.9), vec(1.15, 0, 2.9)];
export const wingtips = [vec(-4.2, -0.4, 2.3), vec(4.2, -0.4, 2.3)];

export const ship = [
  ...painted(tube(0, [[-3.4, -0.1, 0.38, 0.2], [-1.2, 0, 0.85, 0.48], [1.4, 0.05, 0.95, 0.55], [2.5, 0, 0.45, 0.25]]), plating),
  ...painted(tube(0, [[-4.8, -0.2, 0.06, 0.03], [-3.4, -0.1, 0.38, 0.2]]), tinted),
  ...painted(tube(0, [[-2.5, 0.25, 0.15, 0.05], [-1.2, 0.5, 0.42, 0.36], [-0.2, 0.55, 0.42, 0.36]]), glass),
  ...painted(tube(0, [[-0.2, 0.55, 0.42, 0.36], [2.1, 0.4, 0.16, 0.1]]), tinted),
  ...painted(mirrored(tube(1.15, [[-0.6, 0, 0.3, 0.28], [0.3, 0, 0.56, 0.5], [2.1, 0, 0.56, 0.5]])), plating),
  ...painted(mirrored(tube(1.15, [[2.1, 0, 0.5, 0.45], [2.8, 0, 0.4, 0.35]])), dark),
  ...painted(mirrored(wing([[0.7, 0, -1.9, 2], [1.8, -0.05, -0.5, 2], [3.1, -0.23, 0.5, 2.15]])), plating),
  ...painted(mirrored(wing([[3.1, -0.23, 0.5, 2.15], [4.2, -0.4, 1.35, 2.3]])), tinted),
  ...painted(mirrored(wing([[1.2, 0.4, 0.6, 2.2], [1.85, 1.7, 2.1, 2.8]])), tinted),
  ...painted(mirrored(tube(4.2, [[-0.9, -0.4, 0.04, 0.04], [1, -0.4, 0.13, 0.12], [2.3, -0.4, 0.13, 0.12]])), dark),
];

/** The four legs, at full reach. */
export const gear = painted(mirrored([-1, 1].flatMap((end) => loft(
  [[0.8, -0.2, 1.2, 0.14], [2.3, -1.3, 2.4, 0.12], [2.6, -2.5, 2.8, 0.08], [2.6, -2.7, 2.8, 0.4]].map(([x, y, z, half]) =>
    [[1, 1], [1, -1], [-1, -1], [-1, 1]].map(([i, j]) => vec(x + i * half, y, end * z + j * half)))))), plating);

/** The ship's outline from above, for its ghost. */
export const outline = [[0, -0.2, -4.8], [0.85, 0, -1.6], [4.2, -0.4, 1.35], [4.2, -0.4, 2.3], [1.6, 0, 2], [1.85, 1.7, 2.8], [0.8, 0, 2.5], [0, 0, 2.5]]
  .map(([x, y, z]) => vec(x, y, z));

export const cube = painted(loft([-1, 1].map((z) => [vec(1, 1, z), vec(-1, 1, z), vec(-1, -1, z), vec(1, -1, z)])), tinted);

/** A ball of 8 × 4^detail faces, wound anticlockwise. @param {number} detail */
export function ball(detail) {
  let faces = [-1, 1].flatMap((x) => [-1, 1].flatMap((y) => [-1, 1].map((z) =>
    x * y * z > 0 ? [vec(x, 0, 0), vec(0, y, 0), vec(0, 0, z)] : [vec(x, 0, 0), vec(0, 0, z), vec(0, y, 0)])));
  for (let i = 0; i < detail; i++) {
    faces = faces.flatMap(([a, b, c]) => {
      const ab = unit(add(a, b)), bc = unit(add(b, c)), ca = unit(add(c, a));
      return [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]];
    });
  }
  return painted(faces.flat(), tinted);
}

/** One triangle that covers the screen. */
export const screen = [-1, -1, 0, 1, 3, -1, 0, 1, -1, 3, 0, 1];

/** A strip with two caps. A vertex is which end, how far out into the cap, and which side. */
export const capsule = [[0, -1, 0, 0], [0, 0, 1, 0], [1, 0, 1, 1]].flatMap(([endA, capA, endB, capB]) =>
  [[endA, capA, -1], [endB, capB, -1], [endA, capA, 1], [endA, capA, 1], [endB, capB, -1], [endB, capB, 1]].flatMap((corner) => [...corner, 0]));
