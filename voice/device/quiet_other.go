//go:build cgo && !linux

package device

// hush has nothing to do without ALSA.
func hush() (restore func()) { return func() {} }
