// Package opus is the Opus codec for package voice, in pure Go. It is apart so
// that a server, or a game without voice, links no codec.
package opus
