package zones

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
)

var (
	seeds     = flag.Int("seeds", 0, "how many random worlds to play")
	firstSeed = flag.Int("seed", 0, "the first of them")
)

// Random worlds, with crashes, partitions, stalls and gifts of cells. On every tick no entity has two owners, nothing hidden is
// on a client, and callbacks pair. At rest nothing is lost but what the manual allows, no effect or message came twice, and each
// client has what its zone has, which is what the owners have.
func TestRandomWorldsKeepTheirRules(t *testing.T) {
	count := slow.Pick(4, 20)
	if *seeds > 0 {
		count = *seeds
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newTrial(t, uint64(seed)).play() })
	}
}

const trialSave = 30

type trial struct {
	*world
	random *rand.Rand
	tick   int
	// cut has the tick until which the packets from one zone to another are lost, and down that at which a zone starts again.
	cut     map[[2]int]int
	down    map[int]int
	loss    float64
	crashes bool

	creatures []*creature
	sent      map[*node]int32
	sparks    int32
}

type creature struct {
	id     aether.NetworkID
	hidden bool
	born   int
	// visited are the zones that have owned it and not crashed since. It is safe once one of them has outlasted a checkpoint.
	visited     map[int]bool
	mayBeLost   bool
	killed      bool
	owned, hits int32
}

func newTrial(t *testing.T, seed uint64) *trial {
	random := rand.New(rand.NewPCG(seed, 20))
	config := quiet()
	config.TickRate, config.Workers, config.SendRate = 30, 1, []int{0, 0, 15}[random.IntN(3)]
	layout := aether.ZoneMap{Origin: components.Vec3{X: -40, Y: -40}, Cell: 20, Columns: 4, Rows: 4, Zones: 4, Spares: random.IntN(2)}
	r := &trial{random: random, cut: map[[2]int]int{}, down: map[int]int{}, sent: map[*node]int32{}, loss: []float64{0, 0, 0.1}[random.IntN(3)], crashes: seed%4 != 0}
	r.world = newWorld(t, aethertest.WorldOptions{Map: layout, Config: config, Link: internet(seed),
		SaveEvery: trialSave * time.Second / 30, StoreTime: time.Duration(random.IntN(150)) * time.Millisecond})
	jitter := 1 + random.IntN(80)
	r.Route = func(from, to int) time.Duration {
		if r.tick < r.cut[[2]int{from, to}] || random.Float64() < r.loss {
			return -1
		}
		return time.Duration(random.IntN(jitter)) * time.Millisecond
	}
	return r
}

func (r *trial) play() {
	for range 2 {
		r.player(r.random.IntN(4), r.place())
	}
	for range 20 {
		r.spawn()
	}
	for range 300 {
		r.act()
		r.step()
	}
	clear(r.cut)
	r.loss = 0
	r.Route = nil
	for _, client := range r.Clients {
		client.Game.steer.Set(Steer{})
	}
	for _, zone := range r.Zones {
		if zone != nil {
			zone.Suspended = false
		}
	}
	for range 240 {
		for _, zone := range r.running() {
			zone.Game.velocity.Each(func(_ ecs.Entity, v *Velocity) { *v = Velocity{} })
		}
		r.step()
	}
	r.checkRest()
}

func (r *trial) place() Position {
	return Position{r.random.Float64()*30 - 15, r.random.Float64()*30 - 15}
}

func (r *trial) running() (zones []*node) {
	for number, zone := range r.Zones {
		if zone != nil && zone.Net.Zone().Up(number) && !zone.Suspended {
			zones = append(zones, zone)
		}
	}
	return zones
}

func (r *trial) spawn() {
	zones := r.running()
	if len(zones) == 0 {
		return
	}
	zone, at := zones[r.random.IntN(len(zones))], r.place()
	g := zone.Game
	e, id := g.creature(r.place(), Velocity(at))
	*g.label.Get(e) = Label{Name: id.String(), Secret: 5, Bag: []int16{int16(r.tick)}}
	c := &creature{id: id, hidden: r.random.IntN(5) == 0, born: r.tick, visited: map[int]bool{zone.Net.Zone().Number(): true}}
	if r.creatures = append(r.creatures, c); c.hidden {
		aether.Set(g.net, e, components.Relevance{Room: 9})
	}
	if r.random.IntN(3) == 0 {
		child := g.net.Spawn(g.parent.ID(), g.label.ID())
		g.world.Relations().Set(child, g.parent.ID(), e)
		r.creatures = append(r.creatures, &creature{id: g.net.ID(child), hidden: c.hidden, born: r.tick, visited: map[int]bool{zone.Net.Zone().Number(): true}})
	}
}

func (r *trial) act() {
	a, b := r.random.IntN(len(r.Zones)), r.random.IntN(len(r.Zones))
	c, other := r.creatures[r.random.IntN(len(r.creatures))], r.creatures[r.random.IntN(len(r.creatures))]
	client := r.Clients[r.random.IntN(len(r.Clients))]
	owner, e := r.Find(c.id)
	switch roll := r.random.IntN(300); {
	case roll < 3 && r.crashes:
		r.crash(a)
		if r.random.IntN(2) == 0 {
			r.crash(b)
		}
	case roll < 6:
		r.cut[[2]int{a, b}] = r.tick + r.random.IntN(90)
	case roll < 9 && r.Zones[a] != nil:
		r.Zones[a].Suspended = !r.Zones[a].Suspended && r.random.IntN(2) == 0
	case roll < 10 && r.Zones[a] != nil:
		_ = r.Zones[a].Net.Zone().GiveCells(b)
	case roll < 30:
		r.spawn()
	case roll < 60:
		at := client.Game.position.Get(client.Game.avatar)
		if client.World.Alive(client.Game.avatar) && at != nil {
			client.Game.steer.Set(Steer{X: towards(at.X, r.random), Y: towards(at.Y, r.random)})
		}
	case roll < 120:
		if client.Game.counts.Send(Count{r.sent[client]}) == nil {
			r.sent[client]++
		}
	case owner == nil || owner.Game.position.Get(e) == nil:
	case roll < 126 && len(childrenOf(owner.Game, e)) == 0:
		owner.Net.Despawn(e)
		c.killed = true
	case roll < 160:
		owner.Game.label.Get(e).Friend = owner.Net.Entity(other.id)
		owner.Game.label.Get(e).Bag = append(owner.Game.label.Get(e).Bag, int16(roll))
	case roll < 200:
		r.sparks++
		require.NoError(r.t, owner.Game.sparks.Play(e, Spark{r.sparks}))
	case roll < 240 && r.Zones[a] != nil && !r.Zones[a].Net.Entity(c.id).IsZero():
		require.NoError(r.t, r.Zones[a].Game.hits.Send(r.Zones[a].Net.Entity(c.id), Hit{}))
		c.hits++
	default:
		at := owner.Game.position.Get(e)
		*owner.Game.velocity.Get(e) = Velocity{10 * float64(towards(at.X, r.random)), 10 * float64(towards(at.Y, r.random))}
	}
}

// towards mostly leads back to the middle, where the borders are.
func towards(at float64, random *rand.Rand) int8 {
	if at > random.Float64()*10-5 {
		return -1
	}
	return 1
}

func childrenOf(g *game, e ecs.Entity) (children []ecs.Entity) {
	filter := ecs.NewRelationFilter(ecs.All(g.parent.ID()), e)
	for query := g.world.Query(&filter); query.Next(); {
		children = append(children, query.Entity())
	}
	return children
}

func (r *trial) crash(number int) {
	if r.Zones[number] == nil {
		return
	}
	r.Crash(number)
	r.down[number] = r.tick + 1 + r.random.IntN(60)
	for _, c := range r.creatures {
		if delete(c.visited, number); len(c.visited) == 0 && c.owned < 2*trialSave {
			c.mayBeLost = true
		}
	}
}

func (r *trial) step() {
	r.tick++
	for number := range r.Zones {
		if r.down[number] == r.tick {
			r.Restart(number)
		}
	}
	r.Step(1)
	owners := map[aether.NetworkID]int{}
	for number, zone := range r.Zones {
		if zone == nil {
			continue
		}
		require.Empty(r.t, zone.Game.errs)
		for _, e := range zone.Entities() {
			if id := zone.Net.ID(e); !zone.Game.isGhost(e) {
				if _, twin := owners[id]; twin {
					r.t.Fatalf("at tick %d, zones %d and %d both own %v", r.tick, owners[id], number, id)
				}
				owners[id] = number
			}
		}
	}
	for _, c := range r.creatures {
		if number, ok := owners[c.id]; ok && len(c.visited) > 0 {
			c.visited[number] = true
			if !r.Zones[number].Suspended {
				c.owned++
			}
		}
		for _, client := range r.Clients {
			if shown := client.Game.spawns[c.id] - client.Game.despawns[c.id]; c.hidden && client.Game.spawns[c.id] > 0 || shown < 0 || shown > 1 {
				r.t.Fatalf("at tick %d, %+v has spawned %d times and despawned %d", r.tick, c, client.Game.spawns[c.id], client.Game.despawns[c.id])
			}
		}
	}
	for _, client := range r.Clients {
		if client.Net.State() == aether.Disconnected {
			require.True(r.t, r.crashes, "%v", client.Net.Reason())
			if home, _ := client.Net.HomeZone(); r.Zones[home] != nil {
				require.NoError(r.t, client.Net.Connect(r.Zones[home].Net.Addr()))
			}
		}
	}
}

func (r *trial) checkRest() {
	t := r.t
	for _, c := range r.creatures {
		zone, e := r.Find(c.id)
		if zone == nil {
			require.True(t, c.killed || c.mayBeLost, "lost: %+v", c)
			continue
		}
		require.True(t, !c.killed || r.crashes, "back from the dead: %+v", c)
		if tally := zone.Game.tally.Get(e); tally != nil {
			require.LessOrEqual(t, tally.Hits, c.hits)
			require.True(t, r.crashes || tally.Hits == c.hits, "%+v has had %d hits", c, tally.Hits)
		}
	}
	if !r.crashes {
		require.Equal(t, []int{2, 2, 0}, []int{r.joins, r.readies, r.leaves})
	}
	for _, client := range r.Clients {
		r.checkClient(client)
	}
}

func (r *trial) checkClient(client *node) {
	t, g := r.t, client.Game
	require.Equal(t, aether.Connected, client.Net.State(), "%v", client.Net.Reason())
	home, _ := client.Net.HomeZone()
	player := r.Zones[home].Net.Client(client.Net.ClientID())
	require.NotNil(t, player)
	require.IsIncreasing(t, g.heard)
	require.IsIncreasing(t, r.heard[player.ID()])
	require.True(t, r.crashes || len(g.heard) == int(r.sent[client]), "a message was lost")
	shown := map[int32]bool{}
	for _, n := range g.sparked {
		require.False(t, shown[n], "an effect showed twice")
		shown[n] = true
	}
	avatars := 0
	for _, zone := range r.Zones {
		for _, e := range zone.Entities() {
			if owner := (*components.NetworkOwner)(zone.World.Get(e, ecs.ComponentID[components.NetworkOwner](zone.World))); owner != nil && owner.Client == player.ID() && !zone.Game.isGhost(e) {
				avatars++
			}
		}
	}
	require.Equal(t, 1, avatars)
	for _, e := range client.Entities() {
		zone, truth := r.Find(client.Net.ID(e))
		require.NotNil(t, zone, "the client has %v, which no zone owns", client.Net.ID(e))
		if at := g.position.Get(e); at != nil {
			require.InDelta(t, zone.Game.position.Get(truth).X, at.X, 0.001)
			require.Equal(t, *zone.Game.tally.Get(truth), *g.tally.Get(e))
		}
		require.ElementsMatch(t, zone.Game.label.Get(truth).Bag, g.label.Get(e).Bag)
		require.True(t, g.label.Get(e).Secret == 0 || client.Net.Owns(e))
	}
	here := *g.position.Get(g.avatar)
	for _, c := range r.creatures {
		if zone, e := r.Find(c.id); zone != nil && !c.hidden && zone.Game.position.Get(e) != nil {
			at := zone.Game.position.Get(e)
			if x, y := at.X-here.X, at.Y-here.Y; x*x+y*y < view*view*0.99 {
				require.NotZero(t, client.Net.Entity(c.id), "the client lacks %+v", c)
			}
		}
	}
}
