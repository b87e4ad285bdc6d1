package zone

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"
	"time"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/capture"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
)

// MaxInbox bounds the bytes of packets that wait for a tick. Past it they are lost.
const MaxInbox = 64 << 20

// Host is what a zone needs of whatever runs it.
type Host interface {
	Send(zone int, packet []byte)
	Store(checkpoint []byte, stored func())
	Pass(player netid.ClientID) (addr string, token []byte)
	Admits(player netid.ClientID) bool
}

// Config is a zone's settings. Zero distances take their defaults from the game's Interest.
type Config struct {
	Number               int
	Map                  *border.Map
	UseZ                 bool
	Hysteresis, Approach float64
	Contact              float64
	SplitAt, MergeAt     int
	SaveEvery            time.Duration
	Checkpoint           []byte
	Host                 Host
	// OnArrive and OnDepart are the game's callbacks about players who change zones.
	OnArrive, OnDepart []func(*server.Player)
}

// Stats is how a zone stands, and what it has counted since it started.
type Stats struct {
	Entities, Ghosts, Players, Visitors int
	// Arrivals and Departures count entities, and Late the arrivals that missed a tick on their way.
	Arrivals, Departures, Late uint64
	Sent                       uint64
}

// env is what a zone's parts all work with.
type env struct {
	config   *Config
	world    *world.World
	server   *server.Server
	store    *store.Store
	scene    *interest.Scene
	capture  *capture.Capture
	border   *border.Zone
	members  *members
	bodies   *bodies
	unsent   *unsent
	subjects *subjects
	stats    Stats
}

func (e *env) plane(p interest.Point) (x, y float64) {
	if e.config.UseZ {
		return p.X, p.Z
	}
	return p.X, p.Y
}

// Zone is one zone.
type Zone struct {
	*env
	ghosts  ghosts
	survey  survey
	players players
	mail    mail
	effects effects
	orphans *orphans
	spread  *spread

	inbox      [][]byte
	inboxBytes int
	// unplaced are parents in other zones, whose ghosts the first tick waits for until placeBy.
	unplaced []world.Entity
	placeBy  netid.Tick
	// restored waits for the zone to settle.
	restored           *border.Letter
	savedAt, balanceAt netid.Tick
	saving             int
	// sent is the tick of the last send, and startedAt that of the first Update.
	sent, startedAt netid.Tick
	// rate is the ticks a second that the zones agree on, and updating says that Update is running the app.
	rate     int
	updating bool
}

// New makes a server that has just been created a zone.
func New(config *Config, registered *Registered, s *server.Server, w *world.World, events *server.Events) (*Zone, error) {
	if err := config.fit(w.Types.Ranges); err != nil {
		return nil, err
	}
	tag := w.Types.TypeID(reflect.TypeFor[components.Ghost]())
	w.Ghosts = arche.All(tag)
	e := &env{config: config, world: w, server: s, members: newMembers(w, s, tag)}
	e.bodies = newBodies(w, e.members, registered)
	values := newValues(e.bodies, registered.PerPlayer)
	e.unsent = newUnsent(e.bodies, registered.Unsent)
	e.border = border.New(config.Number, config.Map, &e.bodies.types, uint64(w.App.TickRate()), w.Types.Manifest.Hash, config.layout())
	z := &Zone{env: e, rate: w.App.TickRate(), ghosts: newGhosts(e), mail: mail{env: e, kinds: registered.Mail}, effects: effects{env: e, out: map[int][]border.Effect{}}}
	z.players = players{env: e, values: values, here: map[netid.ClientID]*traveller{}, guests: map[netid.ClientID]*guest{},
		sessions: map[netid.ClientID]session{}, searches: map[netid.ClientID]*search{}}
	z.survey = survey{env: e, players: &z.players, ghosts: &z.ghosts, parcels: make([]border.Letter, config.Map.Zones)}
	if config.Checkpoint != nil {
		var err error
		if z.restored, err = e.border.Restore(config.Checkpoint); err != nil {
			return nil, fmt.Errorf("aether: the checkpoint of zone %d cannot be loaded: %w", config.Number, err)
		}
		config.Checkpoint = nil
	}
	z.spread = newSpread(e, &z.players)
	// Each start has a prefix of its own. When the prefixes run out they are used again, with later generations.
	starts, prefixes := e.border.Incarnation(config.Number)-1, uint64((1<<16-1)/config.Map.Zones)
	prefix := 1 + starts%prefixes*uint64(config.Map.Zones) + uint64(config.Number)
	e.store, e.scene, e.capture = s.JoinZone(naming{e.members, &z.players, &z.ghosts}, uint16(prefix), uint32(starts/prefixes%256)<<16)
	e.subjects = &subjects{env: e, stirred: e.capture.Stirred()}
	e.scene.UseLeashes()
	w.TeleportSalt = uint8((starts + 5*uint64(config.Number)) % 31)
	e.capture.OnNews, s.OnPlay = z.noticeDeath, z.effects.note
	e.capture.Exact, z.orphans = z.exact, newOrphans(e, &z.ghosts)
	events.Join, events.Leave = slices.Insert(events.Join, 0, z.players.join), append(events.Leave, z.players.leave)
	w.OnReset(func() { w.App.Stop(errors.New("aether: a zone's world cannot be reset; despawn its entities instead")) })
	return z, nil
}

// naming is the zone as its server sees it.
type naming struct {
	*members
	*players
	*ghosts
}

// fit gives the distances their defaults, and sets the reach: what a player who is just about to be handed over can see.
func (c *Config) fit(ranges *interest.Ranges) error {
	if ranges == nil {
		return errors.New("aether: zones need to know where entities are; call Locate on a component")
	}
	if c.Hysteresis == 0 {
		c.Hysteresis = ranges.Low / 20
	}
	c.Map.Reach = ranges.Low*(1+ranges.Hysteresis) + 2*c.Hysteresis
	if c.Contact == 0 {
		c.Contact = c.Hysteresis + ranges.Low/16
	}
	if c.Approach == 0 {
		c.Approach = ranges.Low / 3
	}
	if c.Approach = min(c.Approach, c.Map.Reach); c.Map.Cell < c.Map.Reach/4 {
		return fmt.Errorf("aether: ZoneMap.Cell is %g, and zones see %g into each other; make it at least a quarter of that", c.Map.Cell, c.Map.Reach)
	}
	return nil
}

// layout sums up where the zones lie at the start.
func (c *Config) layout() uint64 {
	h := fnv.New64a()
	h.Write(strconv.AppendBool(nil, c.UseZ))
	var number [2]byte
	for cell := range c.Map.Columns * c.Map.Rows {
		h.Write(binary.LittleEndian.AppendUint16(number[:0], uint16(c.Map.Owner(cell))))
	}
	return h.Sum64()
}

// Receive queues a packet from another zone, and keeps it.
func (z *Zone) Receive(packet []byte) {
	if z.inboxBytes+len(packet) <= MaxInbox {
		z.inbox, z.inboxBytes = append(z.inbox, packet), z.inboxBytes+len(packet)
	}
}

// Running reports whether the zone ticks. It does not until its first checkpoint is stored, and it has settled with the others.
func (z *Zone) Running() bool { return z.border.Running() && z.restored == nil && len(z.unplaced) == 0 }

// Update runs the zone up to a time on the clock that all zones share.
func (z *Zone) Update(now time.Duration) error {
	app := z.world.App
	tick, clock := netid.Tick(max(now/app.Step(), 1)), ecs.ClockOf(app)
	if tick >= wire.MaxTick/2 {
		return fmt.Errorf("aether: the world's time is %v, which is past its last tick; count from a later start", now)
	}
	if app.TickRate() != z.rate {
		return errors.New("aether: a zone's tick rate has changed, and all zones count the same ticks; set it before the app starts")
	}
	z.updating = true
	defer func() { z.updating = false }()
	if z.startedAt == 0 {
		z.startedAt = tick
		z.border.Advance(tick)
		z.Save()
	}
	if tick <= app.Tick() {
		return nil
	}
	if !z.Running() {
		clock.Jump(float64(tick - 1))
		if z.wait(tick); !z.Running() {
			clock.Jump(float64(tick))
			return nil
		}
	}
	// Time that is lost is lost to the game, and not to the count.
	clock.Jump(float64(max(app.Tick(), tick-min(tick, ecs.DefaultCatchUp))))
	if err := app.Update(time.Duration(tick-app.Tick()) * app.Step()); err != nil || app.Stopped() {
		return err
	}
	if float64(tick-z.savedAt) >= z.world.Ticks(z.config.SaveEvery) || z.saving == 0 && z.border.WantsCheckpoint() {
		z.Save()
	}
	return nil
}

// wait is a turn of a zone that cannot tick yet.
func (z *Zone) wait(tick netid.Tick) {
	z.border.Advance(tick)
	if z.border.Running() {
		z.restore()
		z.awaitParents(tick)
		return
	}
	z.read(tick)
	z.border.Flush(z.config.Host.Send)
	if awaited := z.border.Awaited(); len(awaited) > 0 && float64(tick-z.startedAt) > z.world.Ticks(time.Minute) {
		z.world.Log.WarnOnce("settling", "aether: a zone cannot go on from its checkpoint until every other zone has answered; start those", "zones", awaited)
	}
}

// Arrive takes what the other zones have sent, before a tick.
func (z *Zone) Arrive() {
	if !z.updating {
		z.world.App.Stop(errors.New("aether: a zone runs on the clock that all zones share; call Zone.Update in place of App.Update or Run"))
		return
	}
	tick := z.world.App.Tick()
	z.border.Advance(tick)
	z.read(tick)
	z.ghosts.advance(tick)
	z.orphans.advance()
	z.mail.retry()
}

// read leaves what was sent in this tick or later, by a zone whose clock is ahead.
func (z *Zone) read(tick netid.Tick) {
	packets := z.inbox
	z.inbox = slices.DeleteFunc(packets, func(packet []byte) bool {
		switch stamp := border.Stamp(packet); {
		case stamp > tick+border.MaxSkew:
			z.world.Log.WarnOnce("skew", "aether: another zone's clock is too far ahead, so its edge is a wall; set the machines' clocks", "ticks", stamp-tick)
		case stamp >= tick:
			return false
		default:
			z.take(packet)
		}
		z.inboxBytes -= len(packet)
		return true
	})
}

func (z *Zone) take(packet []byte) {
	if z.Running() && z.spread.words.Receive(packet, z.spread.hear) {
		return
	}
	news, err := z.border.Receive(packet)
	if errors.Is(err, border.ErrForeign) {
		z.world.Log.ReportOnce("foreign", fmt.Errorf("aether: an edge is a wall: %w", err))
	} else if err != nil {
		z.world.Log.WarnOnce(err.Error(), "aether: a packet from another zone is ignored", "error", err)
	}
	z.ghosts.hear(&news)
	z.subjects.want(news.Wanted)
	z.players.hear(&news)
	for i := range news.Letters {
		switch l := &news.Letters[i]; l.Purpose {
		case border.Handover:
			z.takeOver(l, news.From)
		case border.Played:
			z.effects.echo(l, news.From, &z.players)
		case border.Mail:
			z.mail.receive(l, news.From)
		default:
			z.players.read(l, news.From)
		}
	}
}

// Hold keeps entities out of the zones that are down, before the capture.
func (z *Zone) Hold() { z.survey.hold() }

// Depart follows a send. It shows the neighbours the entities near them, and hands over those that have crossed.
func (z *Zone) Depart() {
	z.spread.flush()
	tick := z.store.Tick()
	if tick == z.sent {
		return
	}
	z.survey.begin(tick, z.sent)
	z.orphans.settle()
	z.players.plan()
	z.survey.run()
	z.effects.pass()
	z.subjects.recycle()
	z.survey.handOver()
	z.ghosts.ask(tick, z.sent)
	z.players.answer()
	z.balance(tick)
	z.border.Flush(z.config.Host.Send)
	z.sent = tick
}

func (z *Zone) noticeDeath(id netid.ID) {
	if m := z.members.byID[id]; !z.store.Alive(id) && (m == nil || m.state == owned) {
		z.server.Forget(id)
		if m != nil {
			z.members.drop(m)
		}
	}
}

// Up reports whether a zone runs, as far as this one knows.
func (z *Zone) Up(zone int) bool { return zone == z.config.Number && z.Running() || z.border.Up(zone) }

// Stats returns the current figures.
func (z *Zone) Stats() Stats {
	stats := z.stats
	stats.Entities, stats.Ghosts, stats.Sent = z.border.Load, z.ghosts.count(), z.border.Sent
	stats.Players, stats.Visitors = len(z.server.Players()), len(z.server.Visitors())
	return stats
}

// Close saves the zone and hangs up on its players, who find it again wherever it starts next.
func (z *Zone) Close(save bool) {
	if save && z.Running() {
		z.saveLast()
	}
	z.server.Abandon()
}
