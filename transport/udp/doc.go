// Package udp is a transport over plain UDP, with its own reliability and
// congestion control, encrypted with DTLS. Its addresses are udp://host:port,
// and it trusts certificates by the same rules as QUIC.
//
// It must not know what a payload means.
package udp
