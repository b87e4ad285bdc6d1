package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime is this thread's, so that a busy machine does not count.
func cpuTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every kernel that Go runs on has this clock
	return time.Duration(now.Nano())
}
