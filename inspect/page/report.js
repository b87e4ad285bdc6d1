// The shape of the answer to "state", as report.go writes it. Durations are in nanoseconds, and an empty list is null.

/**
 * @template T
 * @typedef {{First: number, Total: number, Items: T[] | null}} List
 */
/**
 * @typedef {{Kind: string, Subject: string, Fact: string, Advice: string}} Finding
 * @typedef {{Name: string, Phase: string, Replay: boolean, Mean: number, Worst: number}} SystemTime
 * @typedef {{Field: string, Text: string}} Value
 * @typedef {{ID: string, Components: string}} EntitySummary
 * @typedef {{Visible: boolean, Why: string, Bucket: string, Distance: number, Priority: number, Acknowledged: number}} Sight
 * @typedef {EntitySummary & {Owner: string, Values: Value[] | null, Other: Value[] | null, Confirmed: number,
 *   Strategy: string, Sight: Sight | null}} Entity
 * @typedef {{ID: string, State: string, Transport: string, RemoteAddr: string, RTT: number, Loss: number, StateBytes: number,
 *   Budget: number, Visible: number, Deferred: number, MissedInputs: number}} Player
 * @typedef {{Component: string, Field: string, Bits: number}} FieldBits
 * @typedef {{Seconds: number, Sent: number, HeaderBits: number, MessageBits: number, Fields: FieldBits[] | null}} Breakdown
 * @typedef {{State: string, Transport: string, RTT: number, Snapshots: number, Lost: number, BytesSent: number,
 *   BytesReceived: number, Confirmed: number, Corrected: number, Replayed: number, Lead: number}} Link
 * @typedef {{Tick: number, Seconds: number, Entity: string, Field: string, Size: number, Predicted: string,
 *   Confirmed: string, LateInput: boolean}} Correction
 * @typedef {{System: string, Field: string, Unpredicted: boolean}} Writer
 *
 * @typedef {object} Report
 * @property {string} Role
 * @property {boolean} IsServer
 * @property {number} Tick
 * @property {number} TickRate
 * @property {number} Seconds
 * @property {Finding[] | null} Findings
 * @property {SystemTime[] | null} Systems
 * @property {{Field: string, Count: number}[] | null} Clamps
 * @property {List<EntitySummary>} Entities
 * @property {Entity | null} Entity
 * @property {List<Player>} Players
 * @property {string} Chosen
 * @property {Breakdown | null} Bytes
 * @property {Link | null} Link
 * @property {Correction[] | null} Corrections
 * @property {Writer[] | null} Writers
 */
export {};
