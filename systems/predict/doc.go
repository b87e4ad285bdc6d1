// Package predict keeps the history of what a client simulates ahead of the server, replays what the
// server corrects, and eases the difference out on screen. It knows no connection and no clock.
package predict
