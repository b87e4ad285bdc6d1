package input

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/world"
)

// FuzzHear covers packets of shared inputs.
func FuzzHear(f *testing.F) {
	l := newLoop(f)
	for tick := netid.Tick(1); tick < 9; tick++ {
		require.NoError(f, l.world.App.Update(l.world.App.Step()))
		l.Set(world.Entity{}, controls{int8(tick / 3), tick%4 == 0})
		l.send(tick + 3)
		l.take(tick)
		l.set.Preview(&l.remote)
		packet := l.set.Share(new(Audience), nil, []Driven{{ID: 1, Owner: 1}, {ID: 2, Owner: 1}, {ID: 3, Owner: 2}}, func(netid.ID) bool { return true }, wire.MaxInputsPacket)
		f.Add(bytes.Clone(packet), uint16(tick))
		require.True(f, newLoop(f).set.Hear(bytes.Clone(packet), tick))
	}
	f.Fuzz(func(t *testing.T, packet []byte, near uint16) {
		l.set.Reset()
		l.set.Hear(packet, netid.Tick(near))
		for _, track := range l.relayed.tracks {
			var value controls
			l.expect(&value, track, track.through+1)
			require.False(t, value.Fire, "a press never repeats")
			require.LessOrEqual(t, track.through, track.heard+maxLine)
		}
	})
}
