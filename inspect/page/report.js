// The shape of the answer to "state", as report.go writes it. Durations are in nanoseconds, and an empty list is null.

/**
 * @template T
 * @typedef {{First: number, Total: number, Items: T[] | null}} List
 */
/**
 * @typedef {{Kind: string, Subject: string, Fact: string, Advice: string}} Finding
 * @typedef {{Name: string, Phase: string, Replay: boolean, Mean: number, Worst: number}} SystemTime
 * @typedef {{Field: string, Text: string}} Value
 * @typedef {{ID: string, Name: string, Owner: string, Components: string}} EntitySummary
 * @typedef {{Visible: boolean, Why: string, Bucket: string, Distance: number, Priority: number, Acknowledged: number}} Sight
 * @typedef {EntitySummary & {Omitted: number, Values: Value[] | null, Other: Value[] | null, Confirmed: number,
 *   Strategy: string, Sight: Sight | null, Unregistered: string[] | null}} Entity
 * @typedef {Record<"Sent" | "Received" | "State" | "Snapshots" | "Lost" | "Confirmed" | "Corrected" | "Replayed", number>} Rates
 * @typedef {{State: string, Transport: string, RTT: number, Silent: number, Rates: Rates | null}} Connection
 * @typedef {Connection & {ID: string, RemoteAddr: string, Loss: number, Budget: number, Visible: number, Deferred: number,
 *   MissedInputs: number}} Player
 * @typedef {{Component: string, Field: string, Bits: number}} FieldBits
 * @typedef {{Seconds: number, Sent: number, HeaderBits: number, MessageBits: number, Fields: FieldBits[] | null}} Breakdown
 * @typedef {Connection & {Reason: string, Confirmed: number, Lead: number}} Link
 * @typedef {{Tick: number, Seconds: number, Entity: string, Field: string, Size: number, Predicted: string,
 *   Confirmed: string, LateInput: boolean, Writers: {System: string, Field: string}[] | null}} Correction
 *
 * @typedef {object} Report
 * @property {string} Match
 * @property {string} Role
 * @property {boolean} Paused
 * @property {boolean} IsServer
 * @property {number} Tick
 * @property {number} TickRate
 * @property {number} Seconds
 * @property {Finding[] | null} Findings
 * @property {SystemTime[] | null} Systems
 * @property {{Field: string, Count: number}[] | null} Clamps
 * @property {number} Population
 * @property {string} Filter
 * @property {List<EntitySummary>} Entities
 * @property {Entity | null} Entity
 * @property {List<Player>} Players
 * @property {string} Chosen
 * @property {string} Absence
 * @property {Breakdown | null} Bytes
 * @property {Link | null} Link
 * @property {Correction[] | null} Corrections
 */
export {};
