/** @import { Camera } from "./camera.js" */
/** @import { Session } from "./types.js" */
import { call } from "./bridge.js";
import { Chat } from "./chat.js";
import { find, write } from "./dom.js";
import { showAdvice } from "./hud.js";
import { Input } from "./input.js";
import { Lobby } from "./lobby.js";
import { NetworkPanel } from "./network.js";

/** The page's part in a live match. */
export class Pilot {
  #camera;
  #input = new Input(find("view", HTMLCanvasElement));
  #chat = new Chat((text) => call("say", text));
  #network = new NetworkPanel((settings) => call("configure", settings), () => call("cut", null));
  #lobby;

  /** @param {Camera} camera @param {Session} session */
  constructor(camera, session) {
    this.#camera = camera;
    this.#lobby = new Lobby(session);
  }

  get showsGhost() {
    return this.#network.showsGhost;
  }

  /** @param {number} seconds */
  advance(seconds) {
    this.#camera.turn(this.#input.takeTurn(seconds));
    const controls = this.#input.take(this.#camera.aim);
    const scene = call("frame", { Seconds: seconds, Controls: controls });
    this.#lobby.advance(scene);
    this.#network.record(scene, seconds);
    this.#chat.advance(scene, this.#network.up);
    write("voice-trouble", !isSecureContext ? "Voice needs a secure page." : scene.VoiceTrouble ? `You cannot talk: ${scene.VoiceTrouble}.` : "");
    showAdvice(scene, controls, this.#input.started, this.#network.up);
    return scene;
  }
}
