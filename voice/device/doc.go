// Package device joins a voice.Chat to a desktop's microphone and loudspeakers, through malgo.
//
// It is the only package that uses cgo. Without cgo it still builds, and Device.Err says that there is no sound.
package device
