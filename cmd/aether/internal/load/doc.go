// Package load drives light clients over real QUIC against a server in another
// process. The server plays the siege scene with the default buckets and
// budget, and each player steers a predicted entity through it.
package load
