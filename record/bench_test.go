package record_test

import (
	"fmt"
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

// BenchmarkSiege runs one server with and without a recorder by turns, and compares the medians of
// its steps. An iteration is 25 steps of each. The first of a turn, which copies the whole world, is
// left out. With one client the step is short, which shows what the recorder costs in milliseconds.
func BenchmarkSiege(b *testing.B) {
	for _, clients := range []int{100, 1} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			scene, err := workload.New("siege")
			require.NoError(b, err)
			compare(b, crowd{scene, clients})
		})
	}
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

func compare(b *testing.B, scene workload.Scene) {
	rig, err := bench.New(scene, bench.Options{})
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
	for b.Loop() {
		plain = run(plain)
		recorder, err := record.Start(rig.Server.Net, io.Discard, record.Options{})
		require.NoError(b, err)
		recording = run(recording)
		require.NoError(b, recorder.Close())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(plain), "plain-ms/step")
	b.ReportMetric(median(recording), "recording-ms/step")
	b.ReportMetric(100*(median(recording)/median(plain)-1), "%added")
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
