/// <reference path="globals.d.ts" />
// Runs on the browser's audio thread. For each block of the microphone that it
// posts, the page answers with a block to play, so both follow the device's clock.

/** Samples in a block: 8 ms, or three of the browser's quanta. */
const BLOCK = 384;
/** Blocks that may await an answer: 200 ms. Past it a stalled page loses audio. */
const MAX_UNANSWERED = 25;
/** Blocks over which the queue's slack is judged: 1 s. */
const PERIOD = 125;

class Voice extends AudioWorkletProcessor {
  captured = new Float32Array(BLOCK);
  filled = 0;
  unanswered = 0;
  /** @type {Float32Array[]} Stereo blocks. Each late answer leaves the queue longer, and so the next one in time. */
  queue = [];
  played = 0;
  blocks = 0;
  shortest = Infinity;
  surplus = 0;
  closed = false;

  constructor() {
    super();
    /** @param {MessageEvent<Uint8Array | null | "close">} event */
    this.port.onmessage = ({ data }) => {
      this.unanswered--;
      if (data === "close") this.closed = true;
      else if (data) this.queue.push(new Float32Array(data.buffer));
    };
  }

  /**
   * @param {Float32Array[][]} inputs
   * @param {Float32Array[][]} outputs
   */
  process([[microphone]], [[left, right]]) {
    for (let i = 0; i < left.length; i++) {
      const block = this.queue[0];
      left[i] = block ? block[this.played++] : 0;
      right[i] = block ? block[this.played++] : 0;
      if (this.played === 2 * BLOCK) {
        this.queue.shift();
        this.played = 0;
      }
      this.captured[this.filled++] = microphone ? microphone[i] : 0;
      if (this.filled === BLOCK) this.post();
    }
    return !this.closed;
  }

  post() {
    this.filled = 0;
    this.shortest = Math.min(this.shortest, this.queue.length);
    if (++this.blocks % PERIOD === 0) {
      this.surplus = Math.ceil((this.shortest - 2) / 2);
      this.shortest = Infinity;
    }
    if (this.unanswered >= MAX_UNANSWERED) return;
    this.unanswered++;
    // Asking for nothing shortens the queue and loses no audio.
    const wanted = this.surplus-- <= 0;
    this.port.postMessage({ captured: new Uint8Array(this.captured.buffer), wanted });
  }
}

registerProcessor("aether-voice", Voice);
