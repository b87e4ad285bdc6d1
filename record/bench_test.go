package record_test

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/internal/bench"
	"github.com/aethernet-go/aether/internal/workload"
	"github.com/aethernet-go/aether/record"
)

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkSiege runs one server with and without a recorder by turns, and compares the medians of its
// steps. An iteration is 25 steps of each. The first of a turn, which copies the whole world, is left out.
func BenchmarkSiege(b *testing.B) {
	compare(b, 100, func(net *aether.Plugin) func() {
		recorder, err := record.Start(net, io.Discard, record.Config{})
		require.NoError(b, err)
		return func() { require.NoError(b, recorder.Close()) }
	})
}

// BenchmarkSiegeOnTheTick does the same for the copy alone, and with one client, so that the difference stands out.
func BenchmarkSiegeOnTheTick(b *testing.B) {
	compare(b, 1, func(net *aether.Plugin) func() {
		return net.WatchState(func(frame *aether.StateFrame) *aether.StateFrame { return frame })
	})
}

type crowd struct {
	workload.Scene
	clients int
}

func (c crowd) Spec() workload.Spec {
	spec := c.Scene.Spec()
	spec.Clients = c.clients
	return spec
}

func compare(b *testing.B, clients int, start func(*aether.Plugin) (stop func())) {
	scene, err := workload.New("siege")
	require.NoError(b, err)
	rig, err := bench.New(crowd{scene, clients}, bench.Options{})
	require.NoError(b, err)
	defer rig.Close()
	run := func(times []time.Duration) []time.Duration {
		for i := range 26 {
			cost, err := rig.Step()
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
		stop := start(rig.Server.Net)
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

// BenchmarkSiegeOffTheTick times the encoding and compression of a step, and sizes the file.
func BenchmarkSiegeOffTheTick(b *testing.B) {
	scene, err := workload.New("siege")
	require.NoError(b, err)
	stage := bench.NewStage(bench.NewSide(aether.RoleSinglePlayer, aether.Config{TickRate: scene.Spec().StepsPerSecond}, scene.Spec(), false), scene)
	defer stage.App.Close()
	assemble, bytes := record.Assembler(), 0
	stage.Net.WatchState(func(frame *aether.StateFrame) *aether.StateFrame {
		b.StartTimer()
		chunk, err := assemble(frame)
		b.StopTimer()
		require.NoError(b, err)
		bytes += len(chunk)
		return frame
	})
	b.StopTimer()
	b.ResetTimer()
	for range b.N {
		scene.Step()
		stage.Sync()
		require.NoError(b, stage.App.Update(stage.App.Step()))
	}
	b.ReportMetric(float64(bytes)/float64(b.N), "file-bytes/step")
}
