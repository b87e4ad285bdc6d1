package together

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/tests/slow"
)

type Label struct {
	Text  string
	Cells []byte
}

func labelOf(number int) Label {
	text := fmt.Sprintf("label %030d", number)
	return Label{text, []byte(text)}
}

// inChild reports whether this is a process whose collector overwrites what it frees. If not, it runs the test in one,
// since a lost value can end in a fatal error.
func inChild(t *testing.T) bool {
	const clobber = "clobberfree=1"
	if os.Getenv("GODEBUG") == clobber {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "GODEBUG="+clobber)
	out, err := child.CombinedOutput()
	require.NoError(t, err, "%.600s", out)
	return false
}

// shuffle moves entities from one of arche's tables to another and back, all through some collections.
// Arche copies them as raw bytes, so the collector misses whatever only the world refers to.
func shuffle(world *ecs.World, entities []ecs.Entity) {
	type aside struct{}
	id, done := ecs.ComponentID[aside](world), make(chan struct{})
	go func() {
		defer close(done)
		for range 12 {
			runtime.GC()
		}
	}()
	for {
		for _, e := range entities {
			world.Add(e, id)
		}
		runtime.Gosched()
		for _, e := range entities {
			world.Remove(e, id)
		}
		select {
		case <-done:
			return
		default:
			runtime.Gosched()
		}
	}
}

func TestNoStringOrSliceIsLostToTheCollector(t *testing.T) {
	slow.Test(t)
	for _, way := range []string{"Set", "SetOnAClient", "SetOutsideReplication", "Captured", "Received", "Imported"} {
		t.Run(way, func(t *testing.T) {
			if !inChild(t) {
				return
			}
			const count = 500
			setup := func(_ *aether.App, net *aether.Plugin) *aether.Component[Label] { return aether.Replicate[Label](net) }
			options := aethertest.Options{Clients: 1, Config: aether.Config{Budget: aether.Unlimited, Workers: 1}}
			m := aethertest.New(t, options, setup)
			side, entities, kept := m.Server, make([]ecs.Entity, count), make([]Label, count)
			for i := range entities {
				entities[i] = m.Spawn(side.Game.ID())
				kept[i] = labelOf(i)
				*side.Game.Get(entities[i]) = kept[i]
			}
			m.Converge()
			switch way {
			case "Received", "SetOnAClient":
				side = m.Clients[0]
				for i, e := range entities {
					entities[i] = m.On(side, e)
				}
			case "SetOutsideReplication":
				for i := range entities {
					entities[i] = side.World.NewEntity()
				}
			case "Imported":
				frame, err := side.Net.ExportState()
				require.NoError(t, err)
				side = aethertest.New(t, aethertest.Options{}, setup).Server
				byID, err := side.Net.ImportState(frame)
				require.NoError(t, err)
				for i, e := range entities {
					entities[i] = byID[m.Server.Net.ID(e)]
				}
			}
			if way[:3] == "Set" {
				for i, e := range entities {
					aether.Set(side.Net, e, labelOf(i))
				}
			}
			if way == "Captured" {
				clear(kept)
			}
			for range 2 {
				shuffle(side.World, entities)
				for i, e := range entities {
					require.Equal(t, labelOf(i), *side.Game.Get(e))
				}
				m.Step(3)
			}
			runtime.KeepAlive(kept)
		})
	}
}
