// Package httplink is what WebSocket and WebRTC's signalling share of HTTP: a
// server on a port of its own within a listener's limits, and a client that
// trusts one server. It must not know which of the two it serves, and it is
// empty under js/wasm.
package httplink
