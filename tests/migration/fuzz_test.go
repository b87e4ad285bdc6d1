//go:build !js

package migration

import (
	"bytes"
	"encoding/binary"
	"maps"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

type (
	Pack struct {
		Items  []Point
		Counts map[string]int
	}
	Child struct{ ecs.Relation }
)

// tapped is a player's transport, which keeps the connections that it dials and may rewrite what comes on them.
type tapped struct {
	transport.Transport
	conns   []transport.Conn
	rewrite func([]byte) []byte
	// lose, if set, picks the connections on which nothing leaves.
	lose func(transport.Conn) bool
}

func (t *tapped) Dial(config transport.DialConfig) (transport.Conn, error) {
	conn, err := t.Transport.Dial(config)
	if err != nil {
		return nil, err
	}
	t.conns = append(t.conns, conn)
	return tappedConn{conn, t}, nil
}

type tappedConn struct {
	transport.Conn
	tap *tapped
}

func (c tappedConn) Send(mode transport.Mode, payload []byte) error {
	if c.tap.lose != nil && c.tap.lose(c.Conn) {
		return nil
	}
	return c.Conn.Send(mode, payload)
}

func (c tappedConn) Receive() ([]byte, transport.Mode, bool) {
	payload, mode, ok := c.Conn.Receive()
	if ok && c.tap.rewrite != nil {
		payload = c.tap.rewrite(payload)
	}
	return payload, mode, ok
}

// newFullTable has a host, an heir and another guest on perfect links, with something of each kind that a copy holds.
func newFullTable(t testing.TB, toHeir func([]byte) []byte) (tb *table, other *tapped) {
	tb = &table{t: t, network: local.New(), settings: aether.Migration{Eligible: func(c *aether.Client) bool { return c.ID() == 2 }}}
	tb.extend = func(s *side) {
		aether.Replicate[components.Transform](s.net)
		aether.Replicate[Pack](s.net)
		aether.Replicate[Child](s.net)
		packs := aether.PerPlayer[Pack](s.net)
		s.net.OnJoin(func(c *aether.Client) {
			require.NoError(t, packs.Set(c, Pack{[]Point{{s.pawnOf(c.ID())}}, map[string]int{"bolt": 2}}))
		})
		// An heir turns a panic into an error.
		s.net.OnError(func(err error) { require.NotContains(t, err.Error(), "panic") })
	}
	add := func(role aether.Role, over transport.Transport) *side {
		return tb.add(role, aether.Config{Transports: []transport.Transport{over}, BindAddr: "match", ServerAddr: "match", Workers: 1})
	}
	host, other := add(aether.RoleHost, tb.network), &tapped{Transport: tb.network}
	add(aether.RoleClient, &tapped{Transport: tb.network, rewrite: toHeir})
	add(aether.RoleClient, other)
	parent, child := host.net.Spawn(), host.net.Spawn()
	aether.Set(host.net, parent, components.Transform{Position: components.Vec3{X: 3}, Rotation: components.Quat{W: 1}})
	aether.Set(host.net, parent, Pack{[]Point{{child}}, map[string]int{"arrow": 7}})
	aether.Set(host.net, child, components.Relevance{With: parent, Room: 7})
	aether.Set(host.net, child, Child{})
	host.app.World().Relations().Set(child, ecs.ComponentID[Child](host.app.World()), parent)
	tb.until("the other guest has reached the heir", func() bool { return len(other.conns) == 2 })
	guest := host.net.Client(3)
	guest.JoinRoom(7)
	guest.Hide(parent)
	require.NoError(t, guest.LookFrom(components.Vec3{X: 1}))
	tb.run(2 * frame)
	// One message is on its way, and one waits for its entity.
	require.NoError(t, host.points.SendTo(guest, Point{}))
	require.NoError(t, host.points.SendTo(guest, Point{host.net.Spawn()}))
	return tb, other
}

// lastCopy has the host quit, and gives the heir what forge makes of the last copy.
func lastCopy(t testing.TB, forge func(*handover.Copy) []byte) *table {
	var held handover.Copy
	quit := false
	tb, _ := newFullTable(t, func(payload []byte) []byte {
		n, ok := handover.Parse(payload)
		if !ok || n.Kind != handover.Piece {
			return payload
		}
		if require.True(t, held.Apply(n.Data)); quit {
			n.Data = forge(&held)
		}
		return n.Bytes()
	})
	quit = true
	tb.sides[0].quit()
	tb.run(10 * frame)
	return tb
}

func whole(c *handover.Copy) []byte {
	var source handover.Source
	source.Update(c.Match, c.Sessions, maps.All(c.Entities))
	return source.Whole()
}

// FuzzInherit has a host send its heir any record of an entity or of a session, or any copy at all. The heir may resign, and must not crash.
func FuzzInherit(f *testing.F) {
	const copies, sessions = 255, 128
	tb := lastCopy(f, func(c *handover.Copy) []byte {
		for i, id := range c.Entities.IDs() {
			f.Add(uint8(i), bytes.Clone(c.Entities[id]))
		}
		for i, id := range c.Sessions.IDs() {
			f.Add(uint8(sessions+i), bytes.Clone(c.Sessions[id]))
		}
		f.Add(uint8(copies), bytes.Clone(whole(c)))
		return whole(c)
	})
	require.NotNil(f, tb.sides[1].heirs.Server(), "the seeds are sound")
	require.Equal(f, aether.Connected, tb.sides[2].net.State())
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		lastCopy(t, func(c *handover.Copy) []byte {
			records := c.Entities
			if which == copies {
				return data
			} else if which >= sessions {
				records = c.Sessions
			}
			records[records.IDs()[int(which%sessions)%len(records)]] = data
			return whole(c)
		})
	})
}

// script packs payloads, each behind its length.
func script(notes ...handover.Note) (data []byte) {
	for _, n := range notes {
		data = append(binary.AppendUvarint(data, uint64(len(n.Bytes()))), n.Bytes()...)
	}
	return data
}

func payloads(data []byte) (all [][]byte) {
	for len(all) < 16 {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			break
		}
		all, data = append(all, data[n:][:size]), data[n+int(size):]
	}
	return all
}

func addScripts(f *testing.F) {
	forged := whole(&handover.Copy{Match: handover.Match{Tick: 5, TickRate: 60, Title: "mine", TitleEpoch: 9}})
	heirs := []handover.Heir{{ID: 3, Addr: "match-3"}, {ID: 2, Addr: "match-2"}}
	f.Add(script(handover.Note{Kind: handover.Enrol}, handover.Note{Kind: handover.Offer, Data: []byte("match-3")}, handover.Note{Kind: handover.Receipt, Serial: 1}))
	f.Add(script(handover.Note{Kind: handover.Will, Appointed: true, Heirs: heirs}, handover.Note{Kind: handover.Piece, Serial: 9, Data: forged, Last: true}, handover.Note{Kind: handover.Farewell}))
	f.Add(script(handover.Note{Kind: handover.Vote, Lost: true, Term: 400, Serial: 1}, handover.Note{Kind: handover.Answer, From: 2, Term: 8, Titled: true, Data: []byte{1}}))
}

// FuzzHostileGuest has a guest say anything to its host and to the heir. It must get no copy and give none, and change nothing of who hosts.
func FuzzHostileGuest(f *testing.F) {
	addScripts(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		tb, hostile := newFullTable(t, nil)
		host, heir := tb.sides[0], tb.sides[1]
		hostile.rewrite = func(payload []byte) []byte {
			n, ok := handover.Parse(payload)
			require.False(t, ok && (n.Kind == handover.Piece || n.Appointed))
			return payload
		}
		say := func() {
			for _, payload := range payloads(data) {
				for _, conn := range hostile.conns {
					_ = conn.Send(transport.ReliableOrdered, payload) // it may have been put out
					conn.Flush()
				}
			}
		}
		say()
		tb.run(250 * time.Millisecond)
		require.Nil(t, heir.heirs.Server())
		require.Equal(t, []aether.ClientID{2}, host.heirs.Heirs())
		say()
		tb.step()
		tb.inherited(host, heir)
		say()
		tb.run(5 * frame)
		require.Equal(t, aether.Connected, heir.net.State())
		require.EqualValues(t, handover.Term(0).Next(0), heir.inherits.net.ID(heir.inherits.net.Spawn()).Server()-host.net.ID(host.pawnOf(2)).Server())
	})
}

// FuzzHostileHost has a host and an heir say anything to their guests, who must not crash.
func FuzzHostileHost(f *testing.F) {
	addScripts(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		var toHeir, toOther [][]byte
		instead := func(script *[][]byte) func([]byte) []byte {
			return func(payload []byte) []byte {
				if len(*script) > 0 {
					payload, *script = (*script)[0], (*script)[1:]
				}
				return payload
			}
		}
		tb, other := newFullTable(t, instead(&toHeir))
		toHeir, toOther, other.rewrite = payloads(data), payloads(data), instead(&toOther)
		tb.run(250 * time.Millisecond)
		toOther = payloads(data)
		tb.sides[0].quit()
		tb.run(10 * frame)
	})
}
