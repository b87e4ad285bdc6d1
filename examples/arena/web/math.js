/** @import { Colour, Quat, Vec } from "./types.js" */

/** @returns {Vec} */
export const vec = (X = 0, Y = 0, Z = 0) => ({ X, Y, Z });
/** Returns a + b × times. @param {Vec} a @param {Vec} b */
export const add = (a, b, times = 1) => vec(a.X + b.X * times, a.Y + b.Y * times, a.Z + b.Z * times);
/** @param {Vec} a @param {Vec} b */
export const sub = (a, b) => add(a, b, -1);
/** @param {Vec} a @param {number} times */
export const scale = (a, times) => vec(a.X * times, a.Y * times, a.Z * times);
/** @param {Vec} a @param {Vec} b */
export const dot = (a, b) => a.X * b.X + a.Y * b.Y + a.Z * b.Z;
/** @param {Vec} a @param {Vec} b */
export const cross = (a, b) => vec(a.Y * b.Z - a.Z * b.Y, a.Z * b.X - a.X * b.Z, a.X * b.Y - a.Y * b.X);
/** @param {Vec} a */
export const length = (a) => Math.sqrt(dot(a, a));
/** @param {Vec} a */
export const unit = (a) => scale(a, 1 / (length(a) || 1));
/** @param {Vec} a */
export const xyz = (a) => [a.X, a.Y, a.Z];
export const anyDirection = () => unit(vec(Math.random() - 0.5, Math.random() - 0.5, Math.random() - 0.5));

/** @param {Vec} axis of length 1 @param {number} angle @returns {Quat} */
export const about = (axis, angle) => ({ ...scale(axis, Math.sin(angle / 2)), W: Math.cos(angle / 2) });
export const upright = about(vec(0, 1, 0), 0);

/** @param {Quat} q @param {Vec} v */
export const rotate = (q, v) => add(v, cross(q, add(cross(q, v), v, q.W)), 2);
/** Returns where a point of a body is in the world. @param {import("./types.js").Transform} body @param {Vec} point */
export const onBody = (body, point) => add(body.Position, rotate(body.Rotation, point));

/** Returns the share of a gap to close in a frame. @param {number} rate per second @param {number} seconds */
export const ease = (rate, seconds) => 1 - Math.exp(-rate * seconds);

/** Returns a pilot's colour, in linear light. @param {number} hue @returns {Colour} */
export function colourOf(hue) {
  const channel = (/** @type {number} */ offset) => 0.04 + 0.96 * Math.min(Math.max(Math.abs((hue / 60 + offset) % 6 - 3) - 1, 0), 1) ** 2;
  return [channel(0), channel(4), channel(2)];
}
/** @param {number} hue */
export const cssColourOf = (hue) => `hsl(${hue} 95% 72%)`;
