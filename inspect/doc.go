// Package inspect serves a live, read-only page that shows where a game's bytes
// and time go, who sees what, and why a prediction was corrected.
//
// It uses the plugin's public API alone, and only on the app's goroutine: a
// request waits in a short queue until a system answers it.
package inspect
