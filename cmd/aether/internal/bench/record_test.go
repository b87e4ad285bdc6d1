package bench

import (
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkRecording runs one server of siege with and without a recorder by turns, and compares the medians of its
// steps. An iteration is 25 steps of each. The first of a turn, which copies the whole world, is left out.
func BenchmarkRecording(b *testing.B) {
	compare(b, 100, func(net *aether.Plugin) func() {
		recorder, err := record.Start(net, io.Discard, record.Config{})
		require.NoError(b, err)
		return func() { require.NoError(b, recorder.Close()) }
	})
}

// BenchmarkRecordingOnTheTick does the same for the copy alone, and with one client, so that the difference stands out.
func BenchmarkRecordingOnTheTick(b *testing.B) {
	compare(b, 1, func(net *aether.Plugin) func() {
		return net.WatchState(func(frame *aether.StateFrame) *aether.StateFrame { return frame })
	})
}

func compare(b *testing.B, clients int, start func(*aether.Plugin) (stop func())) {
	r := rig(b, "siege", Options{Clients: clients})
	run := func(times []time.Duration) []time.Duration {
		for i := range 26 {
			cost, err := r.Step()
			if require.NoError(b, err); i > 0 {
				times = append(times, cost.Time)
			}
		}
		return times
	}
	run(nil)
	var plain, recording []time.Duration
	var ratios []float64
	for b.Loop() {
		without := run(nil)
		stop := start(r.Server.Net)
		with := run(nil)
		stop()
		plain, recording, ratios = append(plain, without...), append(recording, with...), append(ratios, median(with)/median(without))
	}
	// Neighbouring turns share whatever else the machine is doing.
	slices.Sort(ratios)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(plain), "plain-ms/step")
	b.ReportMetric(median(recording), "recording-ms/step")
	b.ReportMetric(100*(ratios[len(ratios)/2]-1), "%added")
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// BenchmarkRecordingOffTheTick times the encoding and compression of a step, and sizes the file. Two worlds
// step in turns on one processor: one is only copied, and the other recorded. The difference is the recorder's goroutine.
func BenchmarkRecordingOffTheTick(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	newStage := func() *Stage {
		siege := scene(b, "siege")
		stage := NewStage(NewSide(aether.RoleSinglePlayer, aether.Config{TickRate: siege.Spec().StepsPerSecond}, siege.Spec(), false), siege)
		b.Cleanup(stage.App.Close)
		return stage
	}
	step := func(stage *Stage) time.Duration {
		stage.Scene.Step()
		stage.Sync()
		start := time.Now()
		require.NoError(b, stage.App.Update(stage.App.Step()))
		runtime.Gosched()
		return time.Since(start)
	}
	copied, recorded := newStage(), newStage()
	copied.Net.WatchState(func(frame *aether.StateFrame) *aether.StateFrame { return frame })
	var file byteCounter
	recorder, err := record.Start(recorded.Net, &file, record.Config{})
	require.NoError(b, err)
	var added []time.Duration
	for b.Loop() {
		added = append(added, step(recorded)-step(copied))
	}
	require.NoError(b, recorder.Close())
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(added), "encoding-ms/step")
	b.ReportMetric(float64(file)/float64(b.N), "file-bytes/step")
}
