//go:build !linux

package main

import "time"

// cpuTime is the wall clock where a thread has no fine clock of its own.
func cpuTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
