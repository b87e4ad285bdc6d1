// Package quicport lets protocols share a listening QUIC socket by their ALPN.
// It is internal so that no public signature names a type of quic-go.
package quicport
