package load

import (
	"context"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/bench"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
	"github.com/aethernet-go/aether/components"
)

// Stick is a player's heading, in 256ths of a turn.
type Stick struct{ Heading uint8 }

// heading has a player walk a circle.
func heading(id aether.ClientID, tick aether.Tick) uint8 { return uint8(tick/2) + uint8(id) }

// side is that of the siege scene, in metres.
const side = 560

// Status is one line of the server's output. The first has only Addr, Hash, HeapMB and Goroutines.
type Status struct {
	Addr       string
	Hash       uint64
	Clients    int
	HeapMB     float64
	Goroutines int
	// TickMillis holds, for each tick since the last line, the time from when it was due to its end.
	TickMillis []float64
	// SystemMillis is the time spent in each system since the last line.
	SystemMillis map[string]float64
}

// Serve runs the server on loopback until in ends, and writes a Status to out for each byte that it reads.
// A 'g' has it collect garbage first, so that the heap is the live one.
func Serve(ctx context.Context, entities int, in io.Reader, out io.Writer) error {
	scene := workload.Siege(entities)
	config := aether.Config{TickRate: scene.Spec().StepsPerSecond, BindAddr: "127.0.0.1:0", MaxClients: maxClients, MaxPending: maxClients}
	stage := bench.NewStage(bench.NewSide(aether.RoleServer, config, scene.Spec(), true), scene)
	app, status := stage.App, &Status{SystemMillis: map[string]float64{}}
	defer app.Close()
	addPlayers(stage.Side)
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		scene.Step()
		stage.Sync()
	}, aether.Named("scene"))
	timeTicks(app, status)
	if err := app.Start(); err != nil {
		return err
	}
	status.Addr, status.Hash = stage.Net.Addr(), stage.Net.SchemaHash()

	requests := make(chan byte, 1)
	requests <- 'g'
	go func() {
		defer close(requests)
		for request := []byte{0}; ; requests <- request[0] {
			if _, err := io.ReadFull(in, request); err != nil {
				return
			}
		}
	}()
	app.AddFunc(aether.EarlyUpdate, func(*ecs.World) {
		select {
		case request, open := <-requests:
			if !open {
				app.Stop(nil)
			} else if err := report(stage.Net, status, request == 'g', out); err != nil {
				app.Stop(err)
			}
		default:
		}
	}, aether.Named("report"))
	return app.Run(ctx)
}

func addPlayers(s *bench.Side) {
	stick := aether.Input[Stick](s.Net)
	stick.Sample(func(to *Stick) { to.Heading = heading(s.Net.ClientID(), s.App.Tick()) })
	players := s.Net.Filter(s.Transform.ID(), ecs.ComponentID[components.NetworkOwner](&s.World))
	s.Net.OnJoin(func(player *aether.Client) {
		s.Transform.Get(player.Spawn(s.Transform.ID())).Position = bench.Start(player.ID(), side)
	})
	s.Net.AddPredictedFunc(func(w *ecs.World) {
		for query := w.Query(players); query.Next(); {
			bench.Advance(s.Transform.Get(query.Entity()), stick.For(query.Entity()).Heading, 5*s.App.Step().Seconds())
		}
	}, aether.Named("players"))
}

func timeTicks(app *aether.App, status *Status) {
	var due, start time.Time
	var last aether.Tick
	app.AddHook(aether.Hook{
		Before: func(system aether.SystemInfo) {
			if start = time.Now(); system.Name == "aether.receive" {
				due = start
			}
		},
		After: func(system aether.SystemInfo) {
			status.SystemMillis[system.Name] += time.Since(start).Seconds() * 1000
			// A frame that woke late, or ran several ticks, counts the wait too.
			for ; system.Name == "aether.send" && last < app.Tick(); last++ {
				late := (float64(app.Tick()-last-1) + app.Fraction()) * app.Step().Seconds()
				status.TickMillis = append(status.TickMillis, (late+time.Since(due).Seconds())*1000)
			}
		},
	})
}

func report(net *aether.Plugin, status *Status, collect bool, out io.Writer) error {
	if collect {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		status.HeapMB = float64(stats.HeapAlloc) / 1e6
	}
	status.Clients, status.Goroutines = len(slices.Collect(net.Clients())), runtime.NumGoroutine()
	err := json.NewEncoder(out).Encode(status)
	status.TickMillis = status.TickMillis[:0]
	clear(status.SystemMillis)
	return err
}
