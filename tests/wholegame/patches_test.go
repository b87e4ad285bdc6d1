package wholegame

import (
	"fmt"

	"github.com/aethernet-go/aether"
)

// In a Patched match, guests 2 and 3 have older builds, and the server and guest 4 the newest. Neither older build has these types,
// whose names move the others' places on the wire.
type (
	Blush   struct{ Shade uint16 }
	Climate struct{ Shade uint16 }
	Alert   struct{ Shade uint16 }
	Emote   struct{ Shade uint16 }
)

// patch is what the newest build has added.
type patch struct {
	blush   *aether.Component[Blush]
	climate *aether.Resource[Climate]
	alerts  *aether.Messages[Alert]
}

const (
	oldest = 1 + iota
	older
	newest
)

func (s settings) version(id aether.ClientID) uint64 {
	if !s.Patched || id == hostID || id == maxPlayers {
		return newest
	}
	return map[aether.ClientID]uint64{2: older, 3: oldest}[id]
}

// before gives a field another tag in the builds before a version.
func (g *game) before(version uint64, path, tag string) aether.Option {
	if g.net.Version() >= version {
		return aether.Option{}
	}
	return aether.Tag(path, tag)
}

func (g *game) registerPatch(s settings) {
	if s.Patched && g.net.Version() == newest {
		g.patch = patch{aether.Replicate[Blush](g.net), aether.ReplicateResource[Climate](g.net), aether.Message[Alert](g.net, aether.ReliableOrdered)}
		g.alerts.OnClient(func(Alert) {})
		aether.Input[Emote](g.net).Set(Emote{1})
	}
}

// blush gives an entity a component that the older builds lack, or takes it away.
func blush(m *move) string {
	s := m.server
	if !m.Patched {
		return ""
	}
	m.what.restyledAt = s.app.Tick()
	s.toggle(m.e, s.blush.ID())
	s.climate.Set(Climate{m.next()})
	_ = s.alerts.Broadcast(Alert{m.serial}) // a player may be leaving
	return fmt.Sprint(m, " blushes, or stops")
}
