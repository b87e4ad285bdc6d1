//go:build !js

package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/sim"
)

// RealmResult is the figures of a run with zones.
type RealmResult struct {
	// Handovers counts the entities that zones took over, and Late those of them that missed a tick.
	Handovers       uint64 `json:"handovers"`
	Late            uint64 `json:"late_handovers"`
	PlayerHandovers int    `json:"player_handovers"`
	// Lost and Duplicated are from a census of creatures and players at the end. A zone's errors count as duplicates.
	Lost       int `json:"lost"`
	Duplicated int `json:"duplicated"`
	// Respawned counts the entities that a client despawned well within its view, though none ever dies. It is up to the kill.
	Respawned      int `json:"respawned_on_clients"`
	RespawnedAfter int `json:"respawned_after_kill"`
	// Recovery runs from the kill until every zone is in touch with the others again, and every client is connected.
	Recovery float64 `json:"recovery_seconds"`
}

// CheckRealm says which option of a run with zones is wrong, if one is.
func (o Options) CheckRealm() error {
	switch {
	case o.Zones < max(o.Nodes, 2) || o.Zones > 100:
		return fmt.Errorf("--zones is %d; use 2 to 100, and at least one for each node", o.Zones)
	case o.Entities < 0 || o.Entities > 1_000_000:
		return fmt.Errorf("--entities is %d; use 0 to 1000000", o.Entities)
	}
	return errors.Join(o.Check(), o.Links.Check())
}

type realmDriver struct {
	*driver
	result RealmResult
	// respawned is the figure that a despawn counts towards, or nil.
	respawned *int
	resting   bool
}

// DriveRealm runs a fleet that is one world. command returns one that calls Serve.
func DriveRealm(ctx context.Context, command func() *exec.Cmd, options Options) (RealmResult, error) {
	r := new(realmDriver)
	err := withFleet(ctx, command, options, func(d *driver, hub string) error {
		r.driver = d
		for _, step := range []func(context.Context) error{r.spread, func(ctx context.Context) error { return r.join(ctx, hub) }, r.play, r.takeCensus} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return r.result, err
}

// latest returns each zone's last event since a time, if every zone has one and is in touch with the others.
func (r *realmDriver) latest(events []event, what string, since time.Time) []event {
	all, found := make([]event, r.Zones), 0
	for _, e := range slices.Backward(events) {
		if e.At.Before(since.Add(-time.Second)) || found == r.Zones {
			break
		}
		if e.What == what && e.At.After(since) && all[e.Zone.Number].Zone == nil {
			all[e.Zone.Number], found = e, found+1
		}
	}
	if slices.ContainsFunc(all, func(e event) bool { return e.Zone == nil || !e.Zone.Open }) {
		return nil
	}
	return all
}

func (r *realmDriver) spread(ctx context.Context) error {
	return r.until(ctx, "the nodes had shared the zones", func(events []event) bool {
		held, all := make([]int, r.Nodes), r.latest(events, pulse, time.Now().Add(-time.Second))
		for _, e := range all {
			held[e.node-natsServers]++
		}
		return all != nil && slices.Max(held)-slices.Min(held) <= 1
	})
}

func (r *realmDriver) allPlay() bool {
	return !slices.ContainsFunc(r.clients, func(c client) bool { return c.net.State() != aether.Connected || !c.net.Synced() })
}

func (r *realmDriver) join(ctx context.Context, hub string) error {
	return r.until(ctx, "all had joined", func([]event) bool {
		if len(r.clients) < r.Clients {
			r.clients = append(r.clients, r.newWalker(len(r.clients), hub))
		}
		return len(r.clients) == r.Clients && r.allPlay()
	})
}

func (r *realmDriver) newWalker(number int, hub string) client {
	world, layout, random := ecs.NewWorld(), realmMap(r.Zones), rand.New(rand.NewPCG(uint64(number), 4))
	c := client{app: aether.NewApp(&world), net: aether.NewClient(aether.Config{ClientID: aether.ClientID(number + 1), ManualConnect: true, ReconnectTimeout: patience,
		Transports: []transport.Transport{sim.Wrap(quic.New(quic.Config{}), r.Links.Of(number))}, Logger: slog.New(slog.DiscardHandler)})}
	c.lobby = lobby.New(c.net, lobby.Config{Hub: hub})
	c.app.AddPlugin(c.net)
	c.app.AddPlugin(c.lobby)
	g, goal := registerRealm(c.net), anywhere(layout, random)
	c.lobby.OnError(func(error) { c.lobby.Join(lobby.Request{Kind: realmKind}) })
	c.lobby.Join(lobby.Request{Kind: realmKind})

	var avatar ecs.Entity
	var at Spot
	var last int
	c.net.OnSpawn(func(e ecs.Entity) {
		if c.net.Owns(e) {
			avatar = e
		}
	})
	c.net.OnDespawn(func(e ecs.Entity) {
		if other := g.spots.Get(e); r.respawned != nil && other != nil && (e == avatar || math.Hypot(other.X-at.X, other.Y-at.Y) < realmView/2) {
			*r.respawned++
		}
	})
	g.strides.Sample(func(stride *Stride) {
		if spot := g.spots.Get(avatar); spot != nil {
			at = *spot
		}
		if *stride = (Stride{towards(at.X, goal.X), towards(at.Y, goal.Y)}); *stride == (Stride{}) {
			goal = anywhere(layout, random)
		}
		if r.resting {
			*stride = Stride{}
		}
		if home, _ := c.net.HomeZone(); home != last {
			if last = home; r.respawned != nil {
				r.result.PlayerHandovers++
			}
		}
	})
	return c
}

func (r *realmDriver) play(ctx context.Context) error {
	seconds := int(r.Duration / time.Second)
	r.respawned = &r.result.Respawned
	if err := r.pass(ctx, seconds/2); err != nil {
		return err
	}
	if r.Kill {
		if err := r.strike(ctx); err != nil {
			return err
		}
		r.respawned = &r.result.RespawnedAfter
		err := r.until(ctx, "the world had recovered", func(events []event) bool {
			return time.Since(r.audit.killedAt) > 2*time.Second && r.latest(events, pulse, time.Now().Add(-time.Second)) != nil && r.allPlay()
		})
		if r.result.Recovery = time.Since(r.audit.killedAt).Round(100 * time.Millisecond).Seconds(); err != nil {
			return err
		}
	}
	return r.pass(ctx, seconds-seconds/2)
}

// takeCensus stops everyone, and has each zone list what it owns once nothing has crossed for a while.
func (r *realmDriver) takeCensus(ctx context.Context) error {
	nodes, moved, arrivals := r.all[natsServers:], time.Now(), uint64(0)
	r.respawned, r.resting = nil, true
	r.tell("halt", nodes)
	err := r.until(ctx, "nothing was crossing", func(events []event) bool {
		sum, all := uint64(0), r.latest(events, pulse, time.Now().Add(-2*time.Second))
		for _, e := range all {
			sum += e.Zone.Stats.Arrivals + e.Zone.Stats.Departures
		}
		if all == nil || sum != arrivals || !r.allPlay() {
			moved, arrivals = time.Now(), sum
		}
		return time.Since(moved) > 2*time.Second
	})
	if err != nil {
		return err
	}
	r.tell(census, nodes)
	return r.until(ctx, "every zone had been counted", func(events []event) bool {
		all := r.latest(events, census, moved)
		if all != nil {
			r.result.count(events, all, r.Entities+r.Clients)
		}
		return all != nil
	})
}

func (result *RealmResult) count(events, census []event, expected int) {
	runs, seen := map[[2]int64]*zoneState{}, map[int32]bool{}
	for _, e := range events {
		if e.Zone != nil {
			runs[[2]int64{int64(e.Zone.Number), e.Zone.Run}] = e.Zone
		}
	}
	for _, last := range runs {
		result.Handovers, result.Late, result.Duplicated = result.Handovers+last.Stats.Arrivals, result.Late+last.Stats.Late, result.Duplicated+last.Faults
	}
	for _, e := range census {
		for _, brand := range e.Zone.Brands {
			if seen[brand] {
				result.Duplicated++
			}
			seen[brand] = true
		}
	}
	result.Lost = expected - len(seen)
}
