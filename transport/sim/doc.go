// Package sim puts a seeded bad network in front of any transport: latency,
// jitter, loss, duplication, reordering, a bandwidth cap and outages. Its only
// clock is the time handed to Poll, so over package local a run repeats exactly.
// It does not know what it wraps, or what the bytes mean.
package sim
