/** A pair of shaders. */
export class Program {
  #gl;
  #program;

  /** @param {WebGL2RenderingContext} gl @param {{ vertex: string, fragment: string }} source */
  constructor(gl, source) {
    this.#gl = gl;
    this.#program = gl.createProgram();
    let complaints = "";
    for (const [kind, text] of /** @type {const} */ ([[gl.VERTEX_SHADER, source.vertex], [gl.FRAGMENT_SHADER, source.fragment]])) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(this.#program, shader);
      complaints += gl.getShaderInfoLog(shader);
    }
    gl.linkProgram(this.#program);
    if (!gl.getProgramParameter(this.#program, gl.LINK_STATUS)) throw new Error(complaints + gl.getProgramInfoLog(this.#program));
  }

  /** @param {Record<string, number[]>} uniforms each a vec3 */
  use(uniforms) {
    this.#gl.useProgram(this.#program);
    for (const [name, value] of Object.entries(uniforms)) this.#gl.uniform3fv(this.#gl.getUniformLocation(this.#program, name), value);
  }
}

/** A mesh, and the copies of it to draw in this frame. Every attribute is a vec4. */
export class Batch {
  #gl;
  #array;
  #buffer;
  #vertexCount;
  #instanceSize;
  /** @type {number[]} */
  #instances = [];

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number[]} triangles
   * @param {number} perVertex attributes, from location 0
   * @param {number} perInstance attributes, which follow those
   */
  constructor(gl, triangles, perVertex, perInstance) {
    this.#gl = gl;
    this.#vertexCount = triangles.length / (4 * perVertex);
    this.#instanceSize = 4 * perInstance;
    gl.bindVertexArray(this.#array = gl.createVertexArray());
    const attach = (/** @type {number} */ first, /** @type {number} */ count, /** @type {number} */ divisor) => {
      const buffer = gl.createBuffer();
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      for (let i = 0; i < count; i++) {
        gl.enableVertexAttribArray(first + i);
        gl.vertexAttribPointer(first + i, 4, gl.FLOAT, false, 16 * count, 16 * i);
        gl.vertexAttribDivisor(first + i, divisor);
      }
      return buffer;
    };
    attach(0, perVertex, 0);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(triangles), gl.STATIC_DRAW);
    this.#buffer = attach(perVertex, perInstance, 1);
  }

  /** @param {number[]} instance */
  add(instance) {
    this.#instances.push(...instance);
  }

  /** Draws the copies with the program in use, and forgets them. */
  flush() {
    const gl = this.#gl;
    if (this.#instances.length === 0) return;
    gl.bindVertexArray(this.#array);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffer);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(this.#instances), gl.STREAM_DRAW);
    gl.drawArraysInstanced(gl.TRIANGLES, 0, this.#vertexCount, this.#instances.length / this.#instanceSize);
    this.#instances.length = 0;
  }
}

/** Binds a cube of random values, from which the shaders make noise. @param {WebGL2RenderingContext} gl */
export function bindNoise(gl) {
  let seed = 7;
  const values = Uint8Array.from({ length: 32 ** 3 }, () => (seed = seed * 48271 % 0x7fffffff) >> 8);
  gl.bindTexture(gl.TEXTURE_3D, gl.createTexture());
  gl.texImage3D(gl.TEXTURE_3D, 0, gl.R8, 32, 32, 32, 0, gl.RED, gl.UNSIGNED_BYTE, values);
  gl.texParameteri(gl.TEXTURE_3D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
}
