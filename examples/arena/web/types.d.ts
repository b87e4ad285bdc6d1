// The bridge to ../client, whose Go types these mirror.

export interface Vec { X: number; Y: number; Z: number }
export interface Quat extends Vec { W: number }
export interface Transform { Position: Vec; Rotation: Quat }
export interface Sphere { Center: Vec; Radius: number }
export interface Box { Center: Vec; HalfSize: Vec }

export interface Level {
  Planet: Sphere & { AirHeight: number };
  Asteroids: Sphere[];
  Walls: Box[];
  Hangar: Box;
  Pad: Box;
}

export interface Ship extends Transform {
  ID: string; Name: string;
  Velocity: Vec; Lead: Vec;
  Hue: number; Score: number; Deaths: number; Health: number; Gear: number;
  Bot: boolean; Away: boolean; Boosting: boolean; Speaking: boolean;
  /** The ship that the camera follows: the player's, or in a replay any. */
  Mine: boolean;
}

export interface Cockpit {
  Ghost: Transform; Gravity: Vec;
  Air: number; GForce: number; Boost: number; Beam: number;
  OnPad: boolean;
}

export interface Stats {
  Transport: string;
  /** In nanoseconds. */
  RTT: number;
  Snapshots: number; Lost: number; BytesSent: number; BytesReceived: number; Corrected: number;
}

export interface Line { From: string; Text: string; Refused: boolean }

/** Where a replay has got to, in seconds. */
export interface Timeline {
  At: number; Length: number; Speed: number;
  Paused: boolean; Ended: boolean; Cut: boolean;
  /** The chosen pilot, while the camera is on another for want of that one. */
  Absent: string;
  Error: string;
}

export interface Room { ID: string; Players: number; MaxPlayers: number; Private: boolean }

/** Which room to join. With nothing set, it is the fullest that has a seat. */
export interface Wish { Room?: string; Create?: boolean; Private?: boolean }

export interface Scene {
  State: "Disconnected" | "Connecting" | "Handshaking" | "Connected" | "Reconnecting" | "Disconnecting";
  /** Why the state is not Connected: the kind, and any text that came with it. */
  Cause: string; Reason: string;
  Stats: Stats;
  Ships?: Ship[];
  Bolts?: { Position: Vec; Velocity: Vec; Hue: number }[];
  Crate?: { Position: Vec; Carrier: string };
  Cockpit?: Cockpit;
  Timeline?: Timeline;
  VoiceTrouble?: string;
  /** The room that the player is in, and whether another is being sought. */
  Room?: Room; Joining: boolean;
  /** Ends a search. Cause is as above, or "no room" or "unavailable". */
  Failure?: { Cause: string; Text: string };
  /** Answers a call of list. */
  Listing?: { Rooms: Room[] | null; Error: string };
  Lines?: Line[];
  Beams?: { From: Vec; To: Vec; Hue: number }[];
  Blasts?: { At: Vec; Fatal: boolean; Hit: boolean; ByMe: boolean; OnMe: boolean }[];
}

export interface Controls {
  Forward: number; Right: number; Up: number; Roll: number; Aim: Vec;
  Decoupled: boolean; GearDown: boolean; Fire: boolean; Beam: boolean; Boost: boolean;
}

export interface Settings {
  Latency: number; Jitter: number; Loss: number;
  NoPrediction: boolean; NoInterpolation: boolean; NoSmoothing: boolean;
}

export interface Bridge {
  level(nothing: null): Level;
  frame(input: { Seconds: number; Controls?: Controls }): Scene;

  // Only in a live match. A string that comes back says what is wrong, or is empty.
  checkName(name: string): string;
  join(hello: Wish & { Site: string; Name: string; Ticket: string }): boolean;
  list(nothing: null): boolean;
  configure(settings: Settings): boolean;
  say(text: string): boolean;
  cut(nothing: null): boolean;
  leave(nothing: null): boolean;

  // Only in a replay.
  pause(paused: boolean): boolean;
  speed(times: number): boolean;
  seek(seconds: number): boolean;
  followNext(nothing: null): boolean;
}

/** What the server tells the page to do. An empty string is something that is not on offer. */
export interface Session { Recording: string; Site: string; Inspector: string; Operator: string; HTTPS: boolean }

/** What wasm_exec.js, the client and the page put on the window. */
export interface Globals {
  Go: new () => { importObject: WebAssembly.Imports; run(instance: WebAssembly.Instance): Promise<void> };
  arena: Record<keyof Bridge, (json: string) => string>;
  recording?: Uint8Array;
}

export type Colour = [red: number, green: number, blue: number];
