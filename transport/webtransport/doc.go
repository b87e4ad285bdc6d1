// Package webtransport carries Aether over WebTransport, which gives browsers
// real unreliable datagrams. It can share the UDP port of package quic. Under
// js/wasm it dials with the browser's own API. It knows nothing of what the
// bytes mean.
package webtransport
