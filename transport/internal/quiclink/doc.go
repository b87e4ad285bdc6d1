// Package quiclink is what native QUIC and WebTransport share of quic-go: its
// settings, dialing, migration, and the meaning of its errors. It must not know
// which of the two it serves, and it is empty under js/wasm.
package quiclink
