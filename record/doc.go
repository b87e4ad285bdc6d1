// Package record stores a match and plays it again, and saves and loads a
// server's world or one entity of it. Its files describe themselves, so they can be read without
// the game's types, and by a game whose types have changed since.
//
// docs/recording.md defines the format.
package record
