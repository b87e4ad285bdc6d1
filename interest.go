package aether

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/interest"
)

// Interest sets how distance decides what a client is sent. The zero value works.
type Interest struct {
	// Low is how far a client sees, 100 by default. Past it an entity is dormant.
	// Within Critical an entity is sent on every snapshot, within High on every
	// second, within Medium on every fourth, and within Low on every eighth.
	// Each defaults to half of the next.
	Critical, High, Medium, Low float64
	// Hysteresis is the fraction by which an entity must pass an edge outwards
	// before it changes bucket: 0.1 by default, and none if negative.
	Hysteresis float64
	// KeepDormant leaves dormant entities frozen on a client, tagged components.Dormant, instead of removing them.
	KeepDormant bool
	// KeepViewpoint has a player who is left with nothing to look from, as while waiting to respawn, go on
	// looking from the last place. That ends with a new viewpoint, or a change of level or instance.
	KeepViewpoint bool
}

// Locate turns interest management on, with each entity's place taken from this
// component. A 2D game leaves an axis at zero. An entity without the component is seen from everywhere.
func (c *Component[T]) Locate(interest Interest, place func(*T) components.Vec3) {
	if !c.configurable("Locate", place == nil) {
		return
	}
	i, types := ranges(interest), c.plugin.types
	i.Low = cmp.Or(i.Low, max(100, i.Medium, i.High, i.Critical))
	i.Medium = cmp.Or(i.Medium, max(i.Low/2, i.High, i.Critical))
	i.High = cmp.Or(i.High, max(i.Medium/2, i.Critical))
	i.Critical = cmp.Or(i.Critical, i.High/2)
	i.Hysteresis = max(cmp.Or(i.Hysteresis, 0.1), 0)
	switch {
	case types.Located == c.registered:
		types.Refuse(fmt.Errorf("aether: %s.Locate was called twice; call it once", c.registered.Name))
	case types.Located != nil:
		types.Refuse(fmt.Errorf("aether: both %s and %s locate entities; call Locate on one", types.Located.Name, c.registered.Name))
	case !(0 < i.Critical && i.Critical <= i.High && i.High <= i.Medium && i.Medium <= i.Low && i.Low < math.Sqrt(math.MaxFloat64)/4 && i.Hysteresis <= 1):
		types.Refuse(errors.New("aether: Interest needs finite distances with 0 < Critical <= High <= Medium <= Low, and a Hysteresis up to 1"))
	default:
		types.Ranges, types.Located = &i, c.registered
		types.Locate = func(value unsafe.Pointer) point { return point(place((*T)(value))) }
	}
}

// Sight is how one client stands to one entity.
type Sight struct {
	Visible bool
	// Why is a phrase that says why it is or is not visible.
	Why string
	// Bucket is "critical", "high", "medium", "low" or "dormant".
	Bucket   string
	Strategy components.Strategy
	// Distance is from the nearest viewpoint. Priority is what has built up since the entity was last sent.
	Distance, Priority float64
	// Acknowledged is the newest tick of the entity that the client has confirmed.
	Acknowledged Tick
	// Unregistered is [Plugin.Unregistered], joined with commas.
	Unregistered string
}

// Explain says whether and why the player is sent an entity, as of the last snapshot.
func (c *Client) Explain(e ecs.Entity) Sight {
	sight := c.player.Explain(e)
	return Sight{
		Visible: sight.Visible, Why: sight.Why, Bucket: [...]string{"critical", "high", "medium", "low", "dormant"}[sight.Bucket],
		Strategy: components.Strategy(sight.Strategy), Distance: sight.Distance, Priority: sight.Priority, Acknowledged: sight.Acked,
		Unregistered: strings.Join(c.player.World().Unregistered(e), ", "),
	}
}

// The names of package interest, which Locate's argument hides.
type (
	ranges = interest.Ranges
	point  = interest.Point
)
