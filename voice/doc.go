// Package voice is spatial voice chat for an Aether game. A server forwards
// coded frames to those who may hear them, and never decodes one. A player's
// side turns a microphone into frames, and frames into stereo.
//
// It knows no codec and no audio device: voice/opus is the codec, and
// voice/webaudio is a browser's device. It uses the public API alone.
package voice
