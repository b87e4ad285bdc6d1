// Package invite lets a player host from home, and friends join with a code of six characters. A hub (package hub, or `aether hub`)
// brings them together. Desktops then speak QUIC, directly where their routers allow it and else through the hub's relay; with a browser
// on either side it is WebRTC. The hub sees no plaintext, and nothing here knows what the bytes mean.
package invite
