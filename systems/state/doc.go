// Package state moves a world's replicated state in and out with no connection: export, import, feeds and playback.
package state
