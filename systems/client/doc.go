// Package client follows a server: it keeps the connection and the clock, sends inputs, and hands
// each replica that arrives to prediction, to interpolation or straight to the world.
package client
