// Package jitter turns one speaker's frames, as the network delivers them, into
// steady audio. Its only clock is the count of samples played, so drift between
// a microphone and a loudspeaker looks like any other change of delay.
// It knows no codec and no socket.
package jitter
