/** How the solid shader treats a surface. */
export const material = { rock: 0, paint: 1, panels: 2, pad: 3, lamp: 4 };

const common = `#version 300 es
precision highp float;
uniform highp sampler3D grain;
uniform vec3 eye, right, up, forward;
uniform vec3 lens;   // the tangents of half the view across and up, and a pixel's angle
uniform vec3 planet; // radius, height of the air, time
uniform vec3 hangarCentre, hangarHalf;
const vec3 sun = normalize(vec3(-.82, .45, .3));
const vec3 sunlight = vec3(2.5, 2.25, 1.95);

vec3 toView(vec3 p) { p -= eye; return vec3(dot(p, right), dot(p, up), dot(p, forward)); }
vec4 toClip(vec3 v) { return vec4(v.xy / lens.xy, v.z - 1.6, v.z); }
float noise(vec3 p) {
  vec3 f = fract(p);
  return textureLod(grain, (floor(p) + f * f * (3. - 2. * f) + .5) / 32., 0.).r;
}
float rough(vec3 p) { return .55 * noise(p) + .3 * noise(p.yzx * 2.1 + 5.) + .15 * noise(p.zxy * 4.3 + 9.); }
vec3 develop(vec3 light) {
  vec3 shown = pow(1. - exp(-1.2 * light), vec3(1. / 2.2));
  return mix(shown, smoothstep(0., 1., shown), .55);
}
`;

/** Traces the stars, the sun, and the planetoid with its air. */
export const sky = {
  vertex: `${common}
layout(location = 0) in vec4 corner;
out vec3 ray;
void main() {
  ray = forward + right * corner.x * lens.x + up * corner.y * lens.y;
  gl_Position = corner;
}`,
  fragment: `${common}
in vec3 ray;
out vec4 pixel;

vec3 stars(vec3 d, float cells, float brightness) {
  vec3 cell = floor(d * cells), h = fract(cell * vec3(.1031, .103, .0973));
  h += dot(h, h.yxz + 33.33);
  h = fract((h.xxy + h.yxx) * h.zyx);
  float off = length(d - normalize(cell + .25 + .5 * h)) / min(lens.z, .002);
  return mix(vec3(.6, .75, 1.), vec3(1., .8, .6), h.y) * brightness * pow(fract(h.x * 37.), 9.) * exp(-1.3 * off * off);
}

vec3 space(vec3 d) {
  float across = dot(d, normalize(vec3(.5, .85, .22))), band = exp(-7. * across * across);
  float gas = rough(d * 3.5 + 3.), dust = rough(d * 9. + gas * 2.);
  vec3 nebula = mix(vec3(.01, .045, .11), vec3(.13, .025, .11), smoothstep(.35, .7, gas)) * band * dust * dust * 1.5;
  float glare = max(dot(d, sun), 0.);
  return vec3(.0008, .0012, .004) + nebula + stars(d, 22., 3.) + stars(d, 70., .1 + band * .35)
    + sunlight * (8. * pow(glare, 3000.) + .25 * pow(glare, 150.) + .02 * pow(glare, 10.));
}

vec3 ground(vec3 n, vec3 d, float range) {
  float height = .8 * rough(n * 2.6 + 11.) + .2 * rough(n * 15.), land = smoothstep(.5, .505, height);
  vec3 sea = mix(vec3(.003, .025, .1), vec3(.01, .17, .24), smoothstep(.44, .505, height));
  vec3 soil = mix(vec3(.42, .34, .18), vec3(.05, .15, .04), smoothstep(.505, .53, height));
  soil = mix(soil, vec3(.22, .15, .05), smoothstep(.56, .66, height));
  vec3 colour = mix(sea, soil, land);
  if (range < 500.) colour *= 1. + (rough(n * 140.) - .5) * (.4 + land) * (1. - range / 500.);
  colour = mix(colour, vec3(.8), smoothstep(.9, .93, abs(n.y) + .5 * (height - .5)));
  float cloud = smoothstep(.53, .72, rough(n * vec3(5., 10., 5.) + height * 5. + planet.z * .01)) * smoothstep(40., 260., range);
  float day = max(dot(n, sun), 0.), glint = pow(max(dot(reflect(d, n), sun), 0.), 70.) * (1. - land) * (1. - cloud);
  return mix(colour, vec3(.85), cloud) * (sunlight * day + vec3(.03, .045, .09)) + sunlight * glint * .3;
}

void main() {
  vec3 d = normalize(ray);
  float nearest = -dot(eye, d), miss = dot(eye, eye) - nearest * nearest, top = planet.x + planet.y;
  float solid = planet.x * planet.x - miss, end = 1e9;
  vec3 light;
  gl_FragDepth = 1.;
  if (solid > 0. && nearest > 0.) {
    end = nearest - sqrt(solid);
    light = ground(normalize(eye + d * end), d, end);
    vec4 clip = toClip(toView(eye + d * end));
    gl_FragDepth = .5 + .5 * clip.z / clip.w;
  } else {
    light = space(d);
  }

  float chord = sqrt(max(top * top - miss, 0.)), start = max(nearest - chord, 0.), stride = (min(nearest + chord, end) - start) / 6.;
  for (float i = 5.5; i > 0. && stride > 0.; i--) {
    vec3 p = eye + d * (start + stride * i);
    float thin = max(1. - (length(p) - planet.x) / planet.y, 0.), facing = dot(normalize(p), sun);
    vec3 through = exp(-stride * pow(thin, 4.) * vec3(.0004, .0012, .0034));
    vec3 glow = mix(vec3(2.2, .6, .15), vec3(.85, 1.05, 1.35), smoothstep(-.15, .3, facing)) * smoothstep(-.35, .35, facing);
    light = mix(glow + vec3(.01, .015, .04), light, through);
  }
  pixel = vec4(develop(light), 1.);
}`,
};

/** Lights asteroids, ships and the hangar. */
export const solid = {
  vertex: `${common}
layout(location = 0) in vec4 corner;
layout(location = 1) in vec4 paint;
layout(location = 2) in vec4 place; // and the material
layout(location = 3) in vec4 turn;
layout(location = 4) in vec4 size;
layout(location = 5) in vec4 tint;
out vec3 offset, local;
flat out vec3 colour;
flat out int kind;
void main() {
  kind = int(place.w);
  colour = mix(paint.rgb, tint.rgb, paint.a);
  local = corner.xyz * size.xyz;
  if (kind == ${material.rock}) local *= .62 + .76 * rough(corner.xyz * 1.4 + place.xyz);
  vec3 p = place.xyz + local + 2. * cross(turn.xyz, cross(turn.xyz, local) + turn.w * local);
  offset = p - eye;
  gl_Position = toClip(toView(p));
}`,
  fragment: `${common}
in vec3 offset, local;
flat in vec3 colour;
flat in int kind;
out vec4 pixel;
void main() {
  vec3 p = eye + offset, n = normalize(cross(dFdx(offset), dFdy(offset))), d = normalize(offset), albedo = colour, glow = vec3(0.);
  float range = length(offset), blur = range * lens.z;
  if (kind == ${material.rock} && range < 400.) albedo *= 1. + (rough(local * .7) - .5) * 1.3 * (1. - range / 400.);
  if (kind == ${material.panels}) {
    vec2 at = (abs(n.y) > .5 ? local.xz : abs(n.x) > .5 ? local.zy : local.xy) / vec2(10., 6.), seam = (.5 - abs(fract(at) - .5)) * vec2(10., 6.);
    albedo *= (.7 + .6 * noise(vec3(floor(at), 3.))) * (1. - .6 * smoothstep(.12 + blur, .0, min(seam.x, seam.y)) / (1. + blur));
    if (abs(n.y) < .5 && seam.x > 2. && seam.y > 2.55 && noise(vec3(floor(at), 8.)) > .55) glow = vec3(2., 1., .3);
  }
  if (kind == ${material.pad}) {
    vec2 at = abs(local.xz);
    float ring = abs(length(at) - 13.) - .35, letter = min(max(abs(at.x - 4.) - .6, at.y - 6.), max(at.x - 4., at.y - .6));
    glow = vec3(.15, 1.3, .55) * smoothstep(blur, -blur, min(ring, letter));
    if (max(at.x, at.y) > 18. && fract((local.x + local.z) / 4.) > .5) albedo = vec3(.9, .6, .03);
  }
  if (kind == ${material.lamp}) glow = colour;

  // The planetoid and the hangar's walls cast the only shadows.
  float lit = dot(p, sun) > 0. ? 1. : smoothstep(-25., 25., length(cross(p, sun)) - planet.x);
  vec3 ambient = vec3(.045, .055, .09) + vec3(.07, .16, .3) * max(dot(n, -normalize(p)) * .7 + .3, 0.) * min(900. / length(p), 1.);
  if (kind == ${material.paint}) ambient += vec3(.2, .22, .28) * max(dot(n, normalize(up - d)), 0.); // so that a ship shows against the sun
  vec3 inside = p - hangarCentre;
  if (all(lessThan(abs(inside), hangarHalf + .1))) {
    vec3 exit = (sign(sun) * hangarHalf - inside) / sun;
    lit *= smoothstep(-1., 1., min(exit.x, exit.y) - exit.z);
    ambient += vec3(.7, .8, 1.) * (.55 + .4 * n.y + .15 * n.z) * (1.2 - .9 * smoothstep(.3, 1.4, length(inside.xz / hangarHalf.xz)));
  }
  float shine = kind == ${material.rock} ? 0. : .3 * pow(max(dot(reflect(d, n), sun), 0.), 24.);
  vec3 light = albedo * (ambient + sunlight * lit * max(dot(n, sun), 0.)) + sunlight * lit * shine + glow;
  pixel = vec4(develop(mix(light, vec3(.012, .02, .045), 1. - exp(-range * range / 3e6))), 1.);
}`,
};

/** Adds a soft light between two points: a bolt, a trail, or with both the same a spark. */
export const glow = {
  vertex: `${common}
layout(location = 0) in vec4 corner;
layout(location = 1) in vec4 from; // and the radius
layout(location = 2) in vec4 to;   // and 1 for round ends
layout(location = 3) in vec4 tint; // and the strength
out vec2 across;
out vec4 colour;
void main() {
  vec3 a = toView(from.xyz), b = toView(to.xyz);
  if (a.z < 1. && b.z > 1.) a = mix(a, b, (1. - a.z) / (b.z - a.z));
  if (b.z < 1. && a.z > 1.) b = mix(b, a, (1. - b.z) / (a.z - b.z));
  vec2 along = normalize(b.xy / b.z - a.xy / a.z + vec2(1e-7, 0.));
  vec3 p = mix(a, b, corner.x);
  // Never thinner than a pixel or two, but dimmer for it.
  float radius = max(from.w, 1.8 * p.z * lens.z);
  p.xy += radius * (along * corner.y * to.w + vec2(-along.y, along.x) * corner.z);
  across = corner.yz;
  colour = vec4(tint.rgb, tint.a * sqrt(from.w / radius) * smoothstep(2., 9., p.z));
  gl_Position = toClip(p);
}`,
  fragment: `${common}
in vec2 across;
in vec4 colour;
out vec4 pixel;
void main() {
  float core = max(1. - length(across), 0.);
  pixel = vec4((sqrt(colour.rgb) * core * core + .35 * colour.a * pow(core, 6.)) * colour.a, 1.);
}`,
};
