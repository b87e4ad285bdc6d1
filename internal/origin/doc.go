// Package origin decides which web pages may connect to a server. It knows
// nothing of the protocol that follows.
package origin
