package server

import (
	"maps"
	"slices"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
)

// A bulletin is a broadcast that every zone makes, each at its own time. A player who moves between two may have had it in the
// first, or be too late for it in the second. So a session says which it has had, and a zone keeps its latest for those who arrive.

// bulletinFor and maxBulletinBytes bound what a zone keeps.
const bulletinFor, maxBulletinBytes = 10 * time.Second, 1 << 20

// Issue names the cause of some bulletins. The serials of one zone rise, and reach every other in order.
type Issue struct {
	Zone   int
	Serial uint64
}

// issues holds the highest serial of each zone.
type issues map[int]uint64

func (is issues) has(i Issue) bool { return i.Serial != 0 && i.Serial <= is[i.Zone] }

type bulletin struct {
	Issue
	held
	except netid.ClientID
}

func (b *bulletin) size() int { return b.payload.Size() + 128 }

type bulletins struct {
	// current is the zero Issue except during Announce.
	current Issue
	had     issues
	kept    deque.Deque[bulletin]
	bytes   int
}

// Announce calls a function that every zone calls, so that each player in the world gets its broadcasts once.
func (s *Server) Announce(issue Issue, f func()) {
	bs, outer := &s.bulletins, s.bulletins.current
	defer func() { bs.current = outer }()
	if bs.had == nil {
		bs.had = issues{}
	}
	bs.current, bs.had[issue.Zone] = issue, max(bs.had[issue.Zone], issue.Serial)
	f()
}

func (bs *bulletins) keep(m held, except *Player) {
	if bs.current.Serial == 0 {
		return
	}
	m.payload = m.payload.Clone()
	b := bulletin{Issue: bs.current, held: m}
	if except != nil {
		b.except = except.ID
	}
	bs.kept.Push(b)
	for bs.bytes += b.size(); bs.kept.Len() > 0 && (bs.bytes > maxBulletinBytes || bs.kept.At(0).sentAt < m.sentAt-bulletinFor); {
		old := bs.kept.Pop()
		bs.bytes -= old.size()
	}
}

// write says what a player has had: all of this zone's, and whatever a zone before was ahead by.
func (bs *bulletins) write(w *bitio.Writer, p *Player) {
	had := issues{}
	maps.Copy(had, p.had)
	for zone, serial := range bs.had {
		had[zone] = max(had[zone], serial)
	}
	w.Sized(uint64(len(had)))
	for _, zone := range slices.Sorted(maps.Keys(had)) {
		w.Sized(uint64(zone))
		w.Sized(had[zone])
	}
}

// catchUp reads what write wrote, and sends the player the rest.
func (bs *bulletins) catchUp(in *bitio.Reader, p *Player) {
	p.had = issues{}
	for range in.Count(border.MaxZones, 2) {
		zone := in.Count(border.MaxZones, 0)
		p.had[zone] = in.Sized()
	}
	for i := range bs.kept.Len() {
		if b := bs.kept.At(i); !p.had.has(b.Issue) && b.except != p.ID && p.env.world.App.Now() < b.sentAt+bulletinFor {
			_ = p.send(b.Message, b.payload, b.after) // the broadcast has returned
		}
	}
}
