package input

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/tests/fixture"
)

type controls struct {
	X    int8
	Fire bool `net:"press"`
}

// loop samples a player's inputs and takes them as a server does, in one world.
type loop struct {
	*Input[controls]
	set    *Set
	world  *fixture.World
	remote Remote
}

func newLoop(t testing.TB) *loop {
	l := &loop{remote: Remote{Client: 1}}
	l.world = fixture.New(t, func(w *fixture.World) {
		l.set = NewSet(w.World, true)
		l.Input = Register[controls](l.set, fixture.Compile[controls](w.Types), true)
	})
	l.set.Start(message.NewCodec(l.world.World, l.world.IDs.ID, l.world.Entity), func(world.Entity) bool { return true })
	return l
}

func (l *loop) send(tick netid.Tick) {
	l.set.Sample(func(frame *wire.InputFrame) {
		frame.Tick = tick
		l.remote.Buffer.Add(frame, tick)
	})
}

func (l *loop) take(tick netid.Tick) controls {
	l.set.Take(&l.remote, tick)
	return l.Of(1)
}

func TestEachPressBetweenTicksGetsATick(t *testing.T) {
	l := newLoop(t)
	for _, fire := range []bool{true, true, false, true, false} {
		l.Set(world.Entity{}, controls{Fire: fire})
	}
	for tick := netid.Tick(1); tick < 5; tick++ {
		l.send(tick)
		assert.Equal(t, tick <= 2, l.take(tick).Fire, tick)
	}
}

func TestMissingInputRepeatsForAWhileWithoutItsPress(t *testing.T) {
	l := newLoop(t)
	l.Set(world.Entity{}, controls{5, true})
	l.send(1)
	assert.Equal(t, controls{5, true}, l.take(1))
	last := 1 + netid.Tick(l.world.Ticks(maxRepeat))
	for tick := netid.Tick(2); tick <= last; tick++ {
		assert.Equal(t, controls{X: 5}, l.take(tick))
	}
	assert.Zero(t, l.take(last+1))
}

func TestLateInputGivesItsPressButNotItsOlderValues(t *testing.T) {
	l := newLoop(t)
	l.Set(world.Entity{}, controls{X: 2})
	l.send(2)
	l.take(2)
	l.Set(world.Entity{}, controls{1, true})
	l.send(1)
	assert.Equal(t, controls{2, true}, l.take(3))
}

func TestInputDrivesOnlyWhatItsSenderOwns(t *testing.T) {
	l := newLoop(t)
	own, others := l.world.Spawn(1, nil), l.world.Spawn(2, nil)
	for i, e := range []world.Entity{own, others} {
		l.world.IDs.Bind(netid.New(0, 0, uint32(i+1)), e)
		l.Set(e, controls{X: 9})
	}
	l.send(1)
	l.take(1)
	assert.Equal(t, controls{X: 9}, l.For(own))
	assert.Zero(t, l.For(others))
	assert.EqualValues(t, 1, l.remote.Rejected)
}
