package migration

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/aethernet-go/aether/ecs"
)

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every kernel has it
	return time.Duration(now.Nano())
}

// BenchmarkHeirs makes the table in docs/migration.md. Each iteration is a second of play.
func BenchmarkHeirs(b *testing.B) {
	for _, walkers := range []int{1000, 10_000} {
		for _, walking := range []int{0, walkers / 10, walkers} {
			b.Run(fmt.Sprintf("%d of %d move", walking, walkers), func(b *testing.B) {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				c, spent := newCrowd(b, walkers, walking), time.Duration(0)
				count := func(sign time.Duration) func(ecs.SystemInfo) {
					return func(system ecs.SystemInfo) {
						if system.Name == "aether.migrate" {
							spent += sign * threadTime()
						}
					}
				}
				c.host.app.AddHook(ecs.Hook{Before: count(-1), After: count(1)})
				bytes := c.bytesIn(time.Duration(b.N) * time.Second)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(spent.Seconds()*1000/float64(b.N), "ms/s")
				b.ReportMetric(float64(bytes)/1000/float64(b.N), "kB/s")
			})
		}
	}
}
