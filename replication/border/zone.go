package border

import (
	"errors"
	"fmt"
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// revision rises with any change to what a packet's bits mean.
	revision = 2
	// silence is the ticks after which a neighbour is a wall.
	silence = 30
	// repeatAfter is the ticks between two sendings of the map, or two restarts of a stream.
	repeatAfter = 12
)

// ErrForeign is a packet from a zone whose build or map is another.
var ErrForeign = errors.New("it has other types, another tick rate or another map; run one build, with one ZoneMap, in every zone")

type phase uint8

const (
	// A zone is silent until its incarnation is stored.
	storing phase = iota
	settling
	running
)

// Zone is one zone's side of the protocol.
type Zone struct {
	Self  int
	Map   *Map
	Types *Types
	// Load is told to the others.
	Load int
	// Sent counts the bytes of its packets.
	Sent uint64

	hash     uint32
	phase    phase
	restored bool
	// resumes counts the incarnations before this one whose last act was a checkpoint, back to one that crashed.
	resumes      int
	tick, before netid.Tick
	runningSince netid.Tick
	peers        []peer
	neighbours   []bool
	mapVersion   int
	// turn is the zone that gets a packet next whatever else.
	turn int
	// busy has the zones that may be owed a packet. flushedMap is the version of the map at the last send.
	busy       buffer.Bitmap
	listed     []uint32
	flushedMap int

	receipts   receipts
	tombstones map[Key]tombstone
	round      uint64
	storedTick netid.Tick
	out        bitio.Writer
	in         bitio.Reader

	// shows counts the calls of Show, and forgotten is for Forgotten.
	shows     uint64
	forgotten bool
	// update is the last that was made, in a send whose usual span is span.
	update bitio.Writer
	span   uint32
	// last has the lists that each packet's news use again.
	last   News
	tracks buffer.Pool[Track]
}

// peer is what a zone knows of another.
type peer struct {
	incarnation uint64
	// tick is its newest packet's, heardAt this zone's own when that came, and clear what it last said of itself.
	tick, heardAt, clear netid.Tick
	// toldUntil is the tick up to which a player here may have been shown its effects.
	toldUntil netid.Tick
	// downAt is the last send at which it was not up.
	downAt netid.Tick
	// steady says that it sends on every turn, and knows that it has heard of this incarnation.
	running, steady, knows bool
	load                   int

	post              post
	out               outStream
	in                inStream
	restartedAt       netid.Tick
	notes             Notes
	digest, toldMap   uint32
	toldAt, askedAt   netid.Tick
	question          question
	answered, greeted bool
}

// New returns a zone that has never run. more is whatever else the zones must agree on.
func New(self int, m *Map, types *Types, more ...uint64) *Zone {
	z := &Zone{Self: self, Map: m, Types: types, peers: make([]peer, m.Zones), busy: make(buffer.Bitmap, m.Zones/64+1), mapVersion: -1, flushedMap: -1}
	z.hash = types.hash(append(more, revision, wire.Revision, uint64(m.Zones), uint64(m.Columns), uint64(m.Rows),
		math.Float64bits(m.X), math.Float64bits(m.Y), math.Float64bits(m.Cell))...)
	z.peers[self].incarnation = 1
	for i := range z.peers {
		z.peers[i].out.restart = true
	}
	return z
}

// Incarnation counts a zone's starts, as far as this one has heard.
func (z *Zone) Incarnation(zone int) uint64 { return z.peers[zone].incarnation }

// Untouched reports whether no earlier incarnation can have gone on with the sessions in a letter.
func (z *Zone) Untouched(l *Letter) bool {
	return l.For <= z.Incarnation(z.Self) && l.For+uint64(z.resumes) >= z.Incarnation(z.Self)
}

// Last marks a world as that of the checkpoint which is this incarnation's last act.
func (z *Zone) Last(world *Letter) {
	world.Tick, world.For, world.Hops = z.tick, z.Incarnation(z.Self)+1, min(z.resumes, math.MaxUint8)
}

// Running reports whether the zone may tick.
func (z *Zone) Running() bool { return z.phase == running }

// Up reports whether another zone runs and can be handed things.
func (z *Zone) Up(zone int) bool {
	p, patience := &z.peers[zone], netid.Tick(silence)
	if !p.steady {
		patience += 2 * netid.Tick(len(z.peers))
	}
	return p.running && p.knows && z.tick <= p.heardAt+patience+2*(z.tick-z.before) && p.post.bytes < MaxKept
}

// Overdue reports whether a zone has been slow to take a letter.
func (z *Zone) Overdue(zone int) bool { return z.peers[zone].post.backoff > 0 }

// AllHeard returns the tick up to which every neighbour has been heard, and has taken its letters.
func (z *Zone) AllHeard() netid.Tick {
	tick := z.tick
	for i := range z.peers {
		// One that has just come back may have yet to take what was sent to it meanwhile.
		if p := &z.peers[i]; z.neighbours[i] && (z.Overdue(i) || p.in.broken || z.tick < p.downAt+silence) {
			return 0
		} else if z.neighbours[i] {
			tick = min(tick, z.peers[i].tick)
		}
	}
	return tick
}

// HeardUntil returns the tick of the last frame that was taken of a zone's ghosts. Packets that follow a lost one say nothing of them.
func (z *Zone) HeardUntil(zone int) netid.Tick { return z.peers[zone].in.tick }

// LoadOf returns the load that a zone last told of.
func (z *Zone) LoadOf(zone int) int { return z.peers[zone].load }

// Neighbour reports whether a zone is within reach of this one's cells.
func (z *Zone) Neighbour(zone int) bool { return z.neighbours[zone] }

// Advance moves the zone's time on.
func (z *Zone) Advance(tick netid.Tick) {
	z.tick = max(z.tick, tick)
	if z.Map.Advance(z.tick); z.mapVersion != z.Map.Version {
		z.mapVersion, z.neighbours = z.Map.Version, z.Map.Neighbours()
	}
	if z.phase == settling && len(z.Awaited()) == 0 {
		z.phase, z.runningSince = running, z.tick
	}
}

// Notes returns what the next packet tells a zone.
func (z *Zone) Notes(zone int) *Notes { return &z.stir(zone).notes }

// Post sends a letter. It reports false, and does nothing, for one that is no hand-over when too much is kept for the zone.
func (z *Zone) Post(zone int, l *Letter) bool {
	p := z.stir(zone)
	if l.Purpose != Handover && p.post.bytes >= MaxKept {
		return false
	}
	l.Tick, l.For, l.Heard, z.peers[z.Self].toldUntil = z.tick, p.incarnation, nil, z.tick
	for i := 0; l.Purpose == Handover && len(l.Players) > 0 && i < len(z.peers); i++ {
		l.Heard = append(l.Heard, z.peers[i].toldUntil)
	}
	z.out.Reset()
	l.write(&z.out)
	p.post.add(z.out.Bytes(), z.Incarnation(z.Self), z.tick)
	return true
}

// noteEffects takes what a letter says of the effects that have come. In a send, those go before any hand-over.
func (z *Zone) noteEffects(from *peer, l *Letter) {
	if l.Purpose == Played {
		from.toldUntil = max(from.toldUntil, l.Tick)
	}
	for i, tick := range l.Heard[:min(len(l.Heard), len(z.peers))] {
		z.peers[i].toldUntil = max(z.peers[i].toldUntil, tick)
	}
}

// meet takes word of a zone's incarnation. Nothing more is taken from an earlier one.
func (z *Zone) meet(p *peer, incarnation uint64) {
	if incarnation <= p.incarnation {
		return
	}
	z.restartStream(&p.out)
	p.incarnation, p.tick, p.running, p.knows, p.greeted, p.question = incarnation, 0, false, false, false, question{}
	p.post.acked, p.post.sent, p.post.backoff, p.in.serial = 0, 0, 0, 0
	z.stirAll()
	z.askAgain()
}

// Flush ends a send, and hands over a packet for each zone that needs one. A packet is valid until the next.
func (z *Zone) Flush(send func(zone int, packet []byte)) {
	if z.phase == storing {
		return
	}
	if z.tick/silence != z.before/silence {
		z.expire()
	}
	if z.phase != running || z.flushedMap != z.Map.Version {
		z.flushedMap = z.Map.Version
		z.stirAll()
	}
	z.turn = (z.turn + 1) % len(z.peers)
	z.stir(z.turn)
	for _, zone := range z.listBusy() {
		i, p := int(zone), &z.peers[zone]
		if !z.Up(i) {
			if p.downAt = z.tick; p.out.count > 0 || p.out.due() {
				z.restartStream(&p.out)
			}
		}
		if i != z.Self && (z.neighbours[i] || i == z.turn || z.owes(i, p)) {
			z.write(i, p)
			z.Sent += uint64(len(z.out.Bytes()))
			send(i, z.out.Bytes())
		}
		if !z.neighbours[i] && p.out.count == 0 && p.post.acked >= p.post.last && !p.question.open && !p.in.broken {
			z.busy.Clear(zone)
		}
	}
	z.before = z.tick
}

// stir has the next sends look at what a zone is owed. They pass over a far one with which nothing is under way.
func (z *Zone) stir(zone int) *peer {
	z.busy.Set(uint32(zone))
	return &z.peers[zone]
}

func (z *Zone) stirAll() {
	for zone := range z.peers {
		z.stir(zone)
	}
}

func (z *Zone) listBusy() []uint32 {
	z.listed = z.listed[:0]
	for word, set := range z.busy {
		z.listed = buffer.AppendBits(z.listed, word, set)
	}
	return z.listed
}

func (z *Zone) owes(zone int, p *peer) bool {
	return !p.greeted || p.post.owed || p.out.due() || !p.notes.empty() || z.asks(p) || z.answers(p) ||
		p.toldMap != z.Map.digest || p.in.broken && z.Up(zone) || z.phase == running && p.post.due(z.tick) && p.running
}

func (z *Zone) write(zone int, p *peer) {
	w := &z.out
	w.Reset()
	w.Write(uint64(z.hash), 32)
	writeNumbers(w, uint64(z.Self), uint64(z.tick), z.Incarnation(z.Self), p.incarnation,
		p.post.received, p.post.covered, uint64(z.peers[z.Self].clear), uint64(z.Load), uint64(z.Map.digest))
	w.Bool(z.phase == running)
	w.Bool(z.neighbours[zone])
	w.Bool(p.in.broken)
	w.Bool(p.post.acked >= p.post.last)
	p.post.owed, p.greeted = false, true
	if w.Bool(p.digest != z.Map.digest && (p.toldMap != z.Map.digest || z.tick >= p.toldAt+repeatAfter)) {
		p.toldAt = z.tick
		z.Map.write(w)
	}
	p.toldMap = z.Map.digest
	z.writeSettling(w, p)
	p.post.write(w, z.tick, z.phase == running && p.running)
	p.notes.write(w)
	p.notes = Notes{}
	p.out.writeWanted(w)
	if w.Bool(z.phase == running && z.Up(zone)) {
		p.out.write(w, z.span)
	}
}

// Stamp returns the tick at which a packet was sent.
func Stamp(packet []byte) netid.Tick {
	var in bitio.Reader
	in.Reset(packet)
	in.Read(32)
	in.Sized()
	return netid.Tick(in.Sized())
}

// News is what a packet has brought.
type News struct {
	From    int
	Tick    netid.Tick
	Letters []Letter
	Notes
	// Ghosts are new to the sender's stream. Changed has every track with an update or a Fate.
	Ghosts, Changed []*Track
	// Wanted are the keys of the subjects that the sender wants on every send.
	Wanted []uint32
}

// Receive takes a packet. What it returns counts even with an error, and is valid until the next.
func (z *Zone) Receive(packet []byte) (news News, err error) {
	in := &z.in
	in.Reset(packet)
	hash, from := uint32(in.Read(32)), in.Sized()
	if hash != z.hash && !in.Failed() {
		return news, fmt.Errorf("zone %d: %w", from, ErrForeign)
	}
	tick, incarnation, current := netid.Tick(in.Sized()), in.Sized(), in.Sized() == z.Incarnation(z.Self)
	received, covered, clear, load, digest := in.Sized(), in.Sized(), netid.Tick(in.Sized()), in.Count(math.MaxInt32, 0), uint32(in.Sized())
	isRunning, steady, broken, delivered := in.Bool(), in.Bool(), in.Bool(), in.Bool()
	if in.Failed() || from >= uint64(len(z.peers)) || int(from) == z.Self {
		return news, wire.ErrMalformed
	}
	p := z.stir(int(from))
	if news.From, news.Tick = int(from), tick; incarnation < max(p.incarnation, 1) || z.phase == storing {
		return news, nil
	}
	z.meet(p, incarnation)
	if tick >= p.tick {
		p.tick, p.heardAt, p.clear, p.load, p.digest = tick, z.tick, clear, load, digest
		p.running, p.steady, p.knows, p.greeted = isRunning, steady, current, p.greeted && current
	}
	if delivered {
		p.toldUntil = max(p.toldUntil, tick)
	}
	p.post.hear(received, covered, z.tick)
	if broken && z.tick >= p.restartedAt+repeatAfter {
		p.restartedAt = z.tick
		z.restartStream(&p.out)
	}
	if in.Bool() {
		z.Map.read(in)
	}
	z.readSettling(in, news.From, current)
	open := current && z.phase == running
	news.Letters = p.post.read(in, z.Types, open)
	for i := range news.Letters {
		z.noteEffects(p, &news.Letters[i])
		for key, epoch := range news.Letters[i].claims {
			z.receipts.list.Push(receipt{key, epoch})
		}
	}
	if news.read(in, z.Types); !open || in.Failed() {
		news.Notes = Notes{}
	}
	news.Changed, news.Wanted = z.last.Changed[:0], readWanted(in, z.last.Wanted[:0])
	if in.Bool() && open {
		p.in.read(in, z.Types, &z.tracks, &news)
	}
	z.last.Changed, z.last.Wanted = news.Changed, news.Wanted
	if in.Failed() {
		return news, wire.ErrMalformed
	}
	return news, nil
}
