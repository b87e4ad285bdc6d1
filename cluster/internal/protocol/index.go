package protocol

import (
	"container/list"
	"iter"
	"slices"
	"strconv"

	"github.com/aethernet-go/aether/internal/hubapi"
)

// maxShapes bounds the sets of property names that are kept indexed.
const maxShapes = 16

// index finds public rooms by kind, version, properties and free seats, in a time that does not grow with their number.
type index struct {
	// all holds each room's number in the order of filing.
	all    map[*listing]int
	filed  int
	shapes []*shape // the last used first
}

// shape is the index for requests that name just these properties. It is built when the first of them comes.
type shape struct {
	names []string
	pools map[pool]*list.List
	slots map[*listing]slot
}

// pool names the rooms that are alike to a request. One that no node runs has no version.
type pool struct {
	kind, version, values string
	resting               bool
	free                  int
}

type slot struct {
	pool    pool
	element *list.Element
}

func (x *index) add(l *listing) {
	if x.all == nil {
		x.all = map[*listing]int{}
	}
	x.filed++
	x.all[l] = x.filed
	for _, s := range x.shapes {
		s.add(l)
	}
}

func (x *index) remove(l *listing) {
	delete(x.all, l)
	for _, s := range x.shapes {
		if at, ok := s.slots[l]; ok {
			rooms := s.pools[at.pool]
			rooms.Remove(at.element)
			delete(s.slots, l)
			if rooms.Len() == 0 {
				delete(s.pools, at.pool)
			}
		}
	}
}

func (s *shape) values(properties map[string]string) (text string) {
	for _, name := range s.names {
		text += strconv.Quote(properties[name])
	}
	return text
}

func (s *shape) add(l *listing) {
	p := pool{kind: l.Kind, values: s.values(l.Properties), resting: l.Node == ""}
	if !p.resting {
		p.version = l.Version
	}
	if !l.Locked {
		p.free = min(max(l.MaxPlayers-l.Players-l.promised, 0), hubapi.MaxParty)
	}
	if s.pools[p] == nil {
		s.pools[p] = list.New()
	}
	// In front, so that among large rooms the one that was last joined fills first.
	s.slots[l] = slot{p, s.pools[p].PushFront(l)}
}

func (x *index) shape(names []string) *shape {
	at := slices.IndexFunc(x.shapes, func(s *shape) bool { return slices.Equal(s.names, names) })
	if at < 0 {
		s := &shape{names: names, pools: map[pool]*list.List{}, slots: map[*listing]slot{}}
		rooms := make([]*listing, 0, len(x.all))
		for l := range x.all {
			rooms = append(rooms, l)
		}
		slices.SortFunc(rooms, func(a, b *listing) int { return x.all[a] - x.all[b] })
		for _, l := range rooms {
			s.add(l)
		}
		at = min(len(x.shapes), maxShapes-1)
		x.shapes = append(x.shapes[:at], s)
	}
	s := x.shapes[at]
	copy(x.shapes[1:], x.shapes[:at])
	x.shapes[0] = s
	return s
}

// find yields the matching rooms with between least and most seats free: those that run before those that rest, and the fullest first.
func (x *index) find(q *Query, least, most int) iter.Seq[*listing] {
	s := x.shape(sorted(q.Properties))
	values := s.values(q.Properties)
	return func(yield func(*listing) bool) {
		for _, p := range []pool{{kind: q.Kind, values: values, version: q.Version}, {kind: q.Kind, values: values, resting: true}} {
			for p.free = least; p.free <= most; p.free++ {
				if s.pools[p] == nil {
					continue
				}
				for e := s.pools[p].Front(); e != nil; e = e.Next() {
					if !yield(e.Value.(*listing)) {
						return
					}
				}
			}
		}
	}
}
