// Package netid holds the names that server and clients agree on: network IDs,
// client IDs and ticks. It knows nothing of the wire or of a world's contents.
package netid
