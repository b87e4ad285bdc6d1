// Package engine carries out the protocol's operations on NATS, and embeds a server where none is named. It decides nothing.
package engine
