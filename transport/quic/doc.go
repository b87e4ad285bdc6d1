// Package quic carries Aether over QUIC, the default outside browsers: reliable
// payloads on one stream, unreliable ones in datagrams, all under TLS 1.3.
// It knows nothing of what the bytes mean. Under js/wasm it builds, links no
// QUIC code, and fails to dial; use package webtransport there.
package quic
