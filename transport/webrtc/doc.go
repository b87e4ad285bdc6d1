// Package webrtc is a transport over WebRTC data channels: pion's natively, and
// the browser's own under js/wasm. A client finds its host with one HTTP request,
// to the host's own server, to a [Handler], or to a [Broker], through which a
// browser page can be the host.
//
// It must not know what a payload means.
package webrtc
