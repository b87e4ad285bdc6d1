// Package webaudio is a browser's microphone and loudspeakers for package voice,
// through the Web Audio API. It is empty outside js/wasm.
package webaudio
