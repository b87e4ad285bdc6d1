// Package sockets tests whole games over real sockets and in a real browser. It has no code but its tests.
package sockets
