// Package game is the arena's rules. The server, the browser's client and the
// headless client all call the same Setup. It knows nothing of sockets or screens.
package game
