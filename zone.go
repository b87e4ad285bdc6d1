package aether

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/zone"
)

// ZoneMap divides a world into a grid of cells, and shares those among zones. Every zone must be given the same one.
type ZoneMap struct {
	// Origin is the grid's lowest corner, and Cell the side of one cell. The cells on its rim go on for ever.
	Origin        components.Vec3
	Cell          float64
	Columns, Rows int
	// UseZ lays the grid over X and Z, in place of X and Y.
	UseZ bool
	// Zones is how many own cells at the start: one for each cell by default. Spares is how many more start with none.
	Zones, Spares int
	// Owner gives each cell's first zone. By default the grid is cut into blocks.
	Owner func(column, row int) int
	// Hysteresis is how far an entity must be past an edge to be handed over: a twentieth of Interest.Low.
	// Approach is how near to a zone a player's client connects to it: a third of Interest.Low.
	Hysteresis, Approach float64
	// Contact is how near to a zone's cells its ghosts are updated on every send, even with no player near: Hysteresis and
	// a sixteenth of Interest.Low. The slow ones beyond are updated every 16 ticks.
	Contact float64
	// A zone with more entities than SplitAt gives half to one that has no cells. Two neighbours with fewer
	// than MergeAt between them become one. Zero turns either off.
	SplitAt, MergeAt int
}

// Count returns how many zones there are, with the spares.
func (m ZoneMap) Count() int { return cmp.Or(m.Zones, m.Columns*m.Rows) + m.Spares }

// Validate reports a mistake in the map.
func (m ZoneMap) Validate() error {
	_, err := m.build(0)
	return err
}

func (m ZoneMap) build(number int) (_ *border.Map, err error) {
	x, y := m.plane(m.Origin)
	switch count := m.Count(); {
	case m.Columns < 1 || m.Rows < 1 || m.Columns > border.MaxCells/m.Rows:
		return nil, fmt.Errorf("aether: the ZoneMap is %d by %d, and needs from 1 to %d cells; set Cell, Columns and Rows", m.Columns, m.Rows, border.MaxCells)
	case !(m.Cell > 0) || math.IsInf(m.Cell+x+y, 0) || math.IsNaN(x+y):
		return nil, fmt.Errorf("aether: the ZoneMap's Cell is %g, from %g,%g; give a finite Origin, and a Cell above zero", m.Cell, x, y)
	case m.Zones < 0 || m.Spares < 0 || count > border.MaxZones || count-m.Spares > m.Columns*m.Rows:
		return nil, fmt.Errorf("aether: the ZoneMap has %d zones; set Zones to no more than there are cells, and with Spares to no more than %d", count, border.MaxZones)
	case !(m.Hysteresis >= 0 && m.Hysteresis < m.Cell && m.Approach >= 0 && m.Contact >= 0) || m.SplitAt < 0 || m.MergeAt < 0:
		return nil, errors.New("aether: a ZoneMap can have nothing negative; use zero for a default, and keep Hysteresis below Cell")
	case m.SplitAt > 0 && m.MergeAt > m.SplitAt:
		return nil, fmt.Errorf("aether: zones would merge below %d entities and split again above %d; keep MergeAt up to SplitAt", m.MergeAt, m.SplitAt)
	case m.SplitAt > 0 && m.MergeAt == 0 && m.Owner == nil && (m.Spares == 0 || count-m.Spares == m.Columns*m.Rows):
		return nil, errors.New("aether: with SplitAt a zone gives some of its cells to a spare; set Spares, and Zones to fewer than there are cells")
	case number < 0 || number >= count:
		return nil, fmt.Errorf("aether: there is no zone %d; they count from 0 to %d", number, count-1)
	}
	grid := border.Grid{X: x, Y: y, Cell: m.Cell, Columns: m.Columns, Rows: m.Rows, Zones: m.Count()}
	if m.Owner == nil {
		m.Owner = grid.Blocks(grid.Zones - m.Spares)
	}
	return border.NewMap(grid, number, func(column, row int) int {
		owner := m.Owner(column, row)
		if owner < 0 || owner >= grid.Zones {
			owner, err = 0, fmt.Errorf("aether: ZoneMap.Owner gives cell %d,%d to zone %d; return 0 to %d", column, row, owner, grid.Zones-1)
		}
		return owner
	}), err
}

func (m *ZoneMap) plane(at components.Vec3) (x, y float64) {
	if m.UseZ {
		return at.X, at.Z
	}
	return at.X, at.Y
}

// ZoneHost is what a zone needs of whatever runs it. Packages cluster and aethertest are hosts. No call may block.
type ZoneHost interface {
	// Send takes a packet to another zone's Receive, or loses it. The bytes are valid until it returns.
	Send(zone int, packet []byte)
	// Store keeps a checkpoint in place of the last. Once that is safe it calls stored: at once, or between the zone's updates.
	Store(checkpoint []byte, stored func())
	// Pass returns the address and the token with which a player's client can connect to this zone.
	Pass(player ClientID) (addr string, token []byte)
	// Admits reports whether a player may start a session in this zone now. A pass alone should not be enough for that.
	Admits(player ClientID) bool
}

// ZoneConfig is what a host gives a zone.
type ZoneConfig struct {
	Map    ZoneMap
	Number int
	Host   ZoneHost
	// Checkpoint is the last that was stored, or nil. SaveEvery is the time between two: 10 s.
	Checkpoint []byte
	SaveEvery  time.Duration
}

// Zone is a server that owns part of a larger world. Use it on the app's goroutine.
type Zone struct {
	plugin *Plugin
	layout ZoneMap
	config zone.Config
	// running is nil until the app has started.
	running *zone.Zone
}

// ZoneStats is how a zone stands, and what it has counted since it started.
type ZoneStats struct {
	// Entities and Players are its own. Visitors are the neighbours' players who are connected to it too.
	Entities, Ghosts, Players, Visitors int
	// Arrivals and Departures count entities that were handed over, and Late the arrivals that missed a tick on the way.
	Arrivals, Departures, Late uint64
	// Sent is the bytes of its packets to other zones.
	Sent uint64
}

// NewZone makes a dedicated server a zone, before its app starts. It is for a host: a game uses package cluster.
// The host must authenticate players, run one copy of each zone at a time, and call Zone.Update in place of App.Update.
func NewZone(p *Plugin, config ZoneConfig) (*Zone, error) {
	grid, err := config.Map.build(config.Number)
	switch {
	case err != nil:
		return nil, err
	case p.role != RoleServer || p.zone != nil || p.server != nil || p.settings.server.ID != 0:
		return nil, errors.New("aether: a zone is a dedicated server with no ServerID; call NewZone once, before its app starts")
	case config.Host == nil || config.SaveEvery < 0:
		return nil, errors.New("aether: a ZoneConfig needs a Host, and a SaveEvery that is not negative")
	}
	m := config.Map
	p.zone = &Zone{plugin: p, layout: m, config: zone.Config{Number: config.Number, Map: grid, UseZ: m.UseZ, Hysteresis: m.Hysteresis, Approach: m.Approach,
		Contact: m.Contact, SplitAt: m.SplitAt, MergeAt: m.MergeAt, SaveEvery: cmp.Or(config.SaveEvery, 10*time.Second), Checkpoint: config.Checkpoint, Host: config.Host}}
	return p.zone, nil
}

// Zone returns the zone that a server is. On any other side it is nil, and its methods panic.
func (p *Plugin) Zone() *Zone { return p.zone }

// HomeZone returns, on a client, the zone that plays its session or last did. It is false in a world that has none.
func (p *Plugin) HomeZone() (int, bool) {
	if p.client == nil {
		return 0, false
	}
	pass, ok := p.client.Zone()
	return pass.Zone, ok
}

// FollowZone takes a client that is Reconnecting to the address at which its home zone has started again, and keeps its world.
// It fails if the address and the token are the same as before. Package lobby calls it.
func (p *Plugin) FollowZone(addr string, token []byte) error {
	if p.client == nil {
		return errNoClient
	}
	return p.client.Connection.FollowZone(addr, token)
}

// Number returns the zone's number, from zero.
func (z *Zone) Number() int { return z.must("Number").config.Number }

// Holds reports whether a point is in one of the zone's cells.
func (z *Zone) Holds(at components.Vec3) bool {
	return z.must("Holds").config.Map.Owner(z.config.Map.Index(z.layout.plane(at))) == z.config.Number
}

// Up reports whether a zone is running, as far as this one knows. One that is not is a wall.
func (z *Zone) Up(number int) bool {
	return z.must("Up").running != nil && number >= 0 && number < z.config.Map.Zones && z.running.Up(number)
}

// OnArrive calls f when a player has come from another zone, with the entities. One from a checkpoint is Reconnecting.
func (z *Zone) OnArrive(f func(*Client)) { z.must("OnArrive").plugin.onClient(&z.config.OnArrive, f) }

// OnDepart calls f just before a player moves to another zone. It must leave the player's entities alive.
func (z *Zone) OnDepart(f func(*Client)) { z.must("OnDepart").plugin.onClient(&z.config.OnDepart, f) }

// GiveCells passes all of the zone's cells to another that is up. Entities and players follow as over any border.
func (z *Zone) GiveCells(to int) error {
	if to == z.must("GiveCells").Number() || !z.Up(to) {
		return fmt.Errorf("aether: zone %d cannot take cells; name another zone that is up", to)
	}
	z.running.GiveAll(to)
	return nil
}

// Stats returns the current figures.
func (z *Zone) Stats() ZoneStats {
	if z.must("Stats").running == nil {
		return ZoneStats{}
	}
	return ZoneStats(z.running.Stats())
}

// Receive is for a host. It takes a packet from another zone, and keeps the bytes.
func (z *Zone) Receive(packet []byte) {
	if z.must("Receive").running != nil {
		z.running.Receive(packet)
	}
}

// Update is for a host. It starts the app, and runs it up to a time on a clock that all zones share.
func (z *Zone) Update(now time.Duration) error {
	if err := z.must("Update").plugin.attached("Zone.Update").App.Start(); err != nil {
		return err
	}
	return z.running.Update(now)
}

// Close is for a host. It hangs up on the players with no OnLeave, since they will be back. With save, it first stores a checkpoint.
func (z *Zone) Close(save bool) {
	if z.must("Close").running != nil {
		z.running.Close(save)
	}
}

func (z *Zone) must(method string) *Zone {
	if z == nil {
		panic("aether: Zone." + method + " was called on a client, or on a server that is no zone; first check that Plugin.Zone is not nil")
	}
	return z
}

func (z *Zone) start(s *server.Server) (err error) {
	p := z.plugin
	if z.running, err = zone.New(&z.config, &p.zoned, s, p.world, &p.events); err == nil {
		z.running.CheckSetup()
	}
	return err
}

// schedule is what a zone adds to a frame.
func (z *Zone) schedule() []step {
	if z == nil {
		return nil
	}
	return []step{
		{FixedUpdate, first - 1, "arrive", z.running.Arrive, nil},
		{LateUpdate, last - 1, "wall", z.running.Hold, nil},
		{LateUpdate, last + 2, "depart", z.running.Depart, nil},
	}
}
