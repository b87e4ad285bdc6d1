// Package punch is the socket under QUIC for peers that a hub has paired. It sends through the hub's relay at first, and directly while
// a hole through both routers stays open. QUIC sees one address for the peer throughout.
package punch
