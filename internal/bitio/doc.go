// Package bitio writes and reads streams of bits, least significant first, and
// the integer codes built on them. It knows nothing of what they mean.
package bitio
