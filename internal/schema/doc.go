// Package schema compiles a Go type, once, into a flat table of integer lanes,
// and moves values between memory and those lanes. It knows nothing of
// clients, ticks or worlds.
package schema
