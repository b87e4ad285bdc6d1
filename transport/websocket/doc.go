// Package websocket carries Aether over WebSocket, for players whose network
// blocks UDP or whose browser lacks WebTransport. Every mode shares one TCP
// stream, so on a slow link unreliable payloads are dropped before they queue.
// Under js/wasm it dials with the browser's own API. It knows nothing of what
// the bytes mean.
package websocket
