// Package player holds what the local player knows, and tells the game of it. A host's player and a guest share it, and so hear the same.
package player
