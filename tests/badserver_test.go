package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/predict"
	"github.com/aethernet-go/aether/transport"
)

// forger writes snapshots in the place of a server that has stopped.
type forger struct {
	*aethertest.Match[struct{}]
	wire     splice
	sequence uint64
	tick     aether.Tick
}

// The forger's game has one tag and one resource, which come first on the wire.
type (
	Tag  struct{}
	Wind struct {
		Speed float64 `net:"min=0,max=255,bits=8"`
	}
)

const tagIndex, windIndex = 0, 1

func newForger(t *testing.T) *forger {
	f := &forger{sequence: 1000, Match: aethertest.New(t, aethertest.Options{}, func(_ *aether.App, net *aether.Plugin) (none struct{}) {
		aether.Replicate[Tag](net)
		aether.ReplicateResource[Wind](net)
		return none
	})}
	f.Join(func(c *aether.Config) {
		f.wire.Transport, c.Transports = c.Transports[0], []transport.Transport{&f.wire}
	})
	f.Sync()
	f.Server.Suspended, f.tick = true, f.Server.App.Tick()
	return f
}

// snapshot sends, for the next tick, one run of handles from zero. With no update they are despawns.
func (f *forger) snapshot(count uint64, update func(w *bitio.Writer, handle uint64)) {
	var w bitio.Writer
	f.sequence, f.tick = f.sequence+1, f.tick+1
	w.Write(uint64(wire.KindState), 8)
	w.Write(f.sequence&0xffff, 16)
	w.Write(uint64(f.tick), 24)
	w.Write(0x80, 8)
	w.Bool(true)
	w.Small(0)
	w.Small(0)
	if update == nil {
		w.Write(0, 2)
	} else {
		w.Write(uint64(wire.Interpolate), 2)
		w.Small(0)
		w.Sized(0)
	}
	w.Small(count - 1)
	for handle := uint64(0); update != nil && handle < count; handle++ {
		update(&w, handle)
	}
	w.Bool(false)
	f.wire.injected = append(f.wire.injected, w.Bytes())
}

// whole starts an update that has one component.
func whole(w *bitio.Writer, handle, component uint64) {
	w.Sized(handle + 1)
	w.Sized(0)
	w.Write(0, 3)
	w.Small(1)
	w.Small(component)
}

func tagged(w *bitio.Writer, handle uint64) { whole(w, handle, tagIndex) }

func TestServerCannotTurnAnEntityIntoAResource(t *testing.T) {
	f := newForger(t)
	client := f.Clients[0]
	f.snapshot(1, tagged)
	f.Until(func() bool { return len(client.Entities()) == 1 })
	before := client.Net.Stats().Snapshots
	for speed := range uint64(250) {
		f.snapshot(1, func(w *bitio.Writer, handle uint64) {
			whole(w, handle, windIndex)
			w.Write(speed, 8)
		})
		f.Step(1)
	}
	assert.Equal(t, before, client.Net.Stats().Snapshots, "its numbers would be blended into another type's memory")
}

func TestServerCannotBloatAClientByRevivingEntities(t *testing.T) {
	f := newForger(t)
	flicker := func(frames int) {
		for range frames {
			for range 150 {
				f.snapshot(64, tagged)
				f.snapshot(64, nil)
			}
			f.Step(1)
		}
	}
	flicker(5)
	before := liveHeap()
	flicker(40)
	assert.Less(t, liveHeap(), before+1<<20)
	require.Zero(t, f.Clients[0].Net.Stats().Malformed)
}

func TestServerCannotMakeAClientKeepHistoryForEveryEntity(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Budget: aether.Unlimited}}, setup(walking))
	client := m.Clients[0]
	for range predict.MaxPredicted + 10 {
		put(m.Server, spawnAt(m, Position{X: 1}), components.Strategies{Others: components.Predict})
	}
	m.Until(func() bool { return len(client.Entities()) == predict.MaxPredicted+10 })
	m.Step(3)
	predicted := 0
	for _, e := range client.Entities() {
		if require.Equal(t, Position{X: 1}, *client.Game.position.Get(e)); has[components.Predicted](client, e) {
			predicted++
		}
	}
	assert.Equal(t, predict.MaxPredicted, predicted)
}
