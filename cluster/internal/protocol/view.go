package protocol

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
)

// View is a process's copy of the directory. It may be behind, so it only suggests: nodes and revisions decide.
type View struct {
	now   func() time.Duration
	log   *slog.Logger
	nodes map[string]*member
	rooms map[string]*listing
	// counts holds the number of rooms of each kind.
	counts map[string]int
	index  index
}

// member is a lease. With no revision it is only a name that rooms mention, and under "" are the rooms that await a node.
type member struct {
	NodeEntry
	id       string
	revision uint64
	heard    time.Duration
	// suspected lasts from an unanswered question to the next renewal.
	suspected bool
	// open says that its rooms are in matchmaking.
	open    bool
	rooms   map[string]*listing
	players int
}

// listing is a room. With no revision it is one that this process is making, and made opens once that is decided.
type listing struct {
	RoomEntry
	revision uint64
	// promised counts the seats that this process is asking for.
	promised int
	made     task.Latch
}

func newView(now func() time.Duration, log *slog.Logger) *View {
	v := &View{now: now, log: log}
	v.Reset()
	return v
}

// Reset forgets everything, before the directory is read again from its start.
func (v *View) Reset() {
	v.nodes, v.rooms, v.counts, v.index = map[string]*member{}, map[string]*listing{}, map[string]int{}, index{}
}

// Observe takes a change to the directory. A nil value is a deletion.
func (v *View) Observe(key string, value []byte, revision uint64) {
	var err error
	if id, ok := strings.CutPrefix(key, nodeKey); ok {
		entry := NodeEntry{Dead: true}
		if value != nil {
			entry, err = decode[NodeEntry](value)
		}
		if m := v.member(id); err == nil && revision > m.revision {
			m.NodeEntry, m.revision, m.heard, m.suspected = entry, revision, v.now(), false
			v.judge(m)
			if value == nil {
				m.revision = 0
				v.prune(m)
			}
		}
	} else if id, ok := strings.CutPrefix(key, roomKey); ok {
		var entry RoomEntry
		if value != nil {
			entry, err = decode[RoomEntry](value)
		}
		switch l := v.rooms[id]; {
		case err != nil || l != nil && revision <= l.revision:
		case value == nil:
			v.remove(l)
		case l == nil:
			entry.ID = id
			v.add(&listing{RoomEntry: entry, revision: revision})
		default:
			entry.ID = id
			v.change(l, func() { l.RoomEntry, l.revision = entry, revision })
		}
	}
	if err != nil {
		v.log.Warn("aether: an entry of the directory cannot be read, and is left alone", "key", key, "error", err)
	}
}

func (v *View) member(id string) *member {
	m := v.nodes[id]
	if m == nil {
		m = &member{id: id, rooms: map[string]*listing{}}
		v.nodes[id] = m
	}
	return m
}

func (v *View) prune(m *member) {
	if m.revision == 0 && len(m.rooms) == 0 {
		delete(v.nodes, m.id)
	}
}

func (v *View) add(l *listing) {
	v.rooms[l.ID] = l
	v.counts[l.Kind]++
	if !l.Asleep {
		m := v.member(l.Node)
		m.rooms[l.ID] = l
		m.players += l.Players + l.promised
	}
	v.file(l)
}

func (v *View) remove(l *listing) {
	if l == nil || v.rooms[l.ID] != l {
		return
	}
	delete(v.rooms, l.ID)
	v.counts[l.Kind]--
	if !l.Asleep {
		m := v.nodes[l.Node]
		delete(m.rooms, l.ID)
		m.players -= l.Players + l.promised
		v.prune(m)
	}
	v.index.remove(l)
}

// change edits a listing, unless it has gone meanwhile.
func (v *View) change(l *listing, edit func()) {
	if v.rooms[l.ID] == l {
		v.remove(l)
		edit()
		v.add(l)
	}
}

func (v *View) file(l *listing) {
	if !l.Private && !l.Broken && (l.Node == "" || v.nodes[l.Node] != nil && v.nodes[l.Node].open) {
		v.index.add(l)
	}
}

// answers reports whether a node has been heard of late.
func (v *View) answers(m *member) bool {
	return m != nil && m.revision != 0 && !m.Dead && !m.suspected && v.now()-m.heard < m.Lease/2
}

// judge takes a node's rooms into matchmaking, or out of it.
func (v *View) judge(m *member) {
	if open := v.answers(m) && !m.Draining; open != m.open {
		m.open = open
		for _, id := range sorted(m.rooms) {
			v.index.remove(m.rooms[id])
			v.file(m.rooms[id])
		}
	}
}

func (v *View) judgeAll() {
	for _, id := range sorted(v.nodes) {
		v.judge(v.nodes[id])
	}
}

func (v *View) suspect(node string) {
	if m := v.nodes[node]; m != nil {
		m.suspected = true
		v.judge(m)
	}
}

// place returns the least loaded node that can start a room. A nil version is any.
func (v *View) place(kind string, version *string) (*member, *hubapi.Error) {
	var best *member
	var least float64
	failure := hubapi.Unavailable.Errorf("no game server is running, or the cluster's NATS is down; try again shortly")
	// Of the reasons against each node, the one that came nearest to success stands.
	nearest := 0
	against := func(near int, code hubapi.Code, format string, args ...any) {
		if near > nearest {
			nearest, failure = near, code.Errorf(format, args...)
		}
	}
	for _, m := range v.nodes {
		load := float64(len(m.rooms)+m.players) / float64(m.MaxRooms)
		switch _, runs := m.Kinds[kind]; {
		case m.revision == 0 || m.Dead:
		case !runs:
			against(1, hubapi.NotFound, "no server runs rooms of the kind %q; check the name", kind)
		case version != nil && m.Version != *version:
			against(2, hubapi.Version, "no server runs version %q of the game; update it", *version)
		case !m.open:
			against(3, hubapi.Unavailable, "the game's servers are stopping or silent, or the cluster's NATS is down; try again shortly")
		case len(m.rooms) >= m.MaxRooms:
			against(4, hubapi.Full, "every server has all the rooms that it can take; try again later")
		case best == nil || load < least || load == least && m.id < best.id:
			best, least = m, load
		}
	}
	if best == nil {
		return nil, failure
	}
	return best, nil
}

// NodeStatus is a node as the directory shows it.
type NodeStatus struct {
	NodeEntry
	ID             string
	Silent         bool
	Rooms, Players int
}

// Host returns the first of the node's addresses, without its fingerprint.
func (s NodeStatus) Host() string {
	first, _, _ := strings.Cut(s.Addr, ",")
	first, _, _ = strings.Cut(first, "#")
	return first
}

// Nodes lists the leases that have not ended.
func (v *View) Nodes() (nodes []NodeStatus) {
	for _, id := range sorted(v.nodes) {
		if m := v.nodes[id]; m.revision != 0 && !m.Dead {
			nodes = append(nodes, NodeStatus{m.NodeEntry, id, !v.answers(m), len(m.rooms), m.players})
		}
	}
	return nodes
}

// Rooms lists every room, in no order.
func (v *View) Rooms() []RoomEntry {
	rooms := make([]RoomEntry, 0, len(v.rooms))
	for _, l := range v.rooms {
		rooms = append(rooms, l.RoomEntry)
	}
	return rooms
}

// sorted keeps the order of a map from deciding anything, so that a seed repeats.
func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
