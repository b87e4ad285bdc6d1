package load

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/bench"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
)

// checkerShare is among how many players one is a whole client.
const checkerShare = 200

// checker is a whole client, which decodes all that it gets and holds it to what the server's game can have made.
type checker struct {
	*bench.Side
	updatedAt, checkedAt time.Duration
}

func newChecker(config aether.Config, now time.Duration) (*checker, error) {
	c := &checker{Side: bench.NewSide(aether.RoleClient, config, workload.Siege(0).Spec(), true), updatedAt: now}
	addPlayers(c.Side)
	return c, c.App.Start()
}

// update runs a frame, and returns how many states it checked.
func (c *checker) update(now time.Duration) (checked int, err error) {
	err, c.updatedAt = c.App.Update(now-c.updatedAt), now
	switch {
	case err != nil:
		return 0, err
	case c.Net.State() == aether.Disconnected:
		return 0, fmt.Errorf("a client was disconnected: %w", c.Net.Reason())
	case c.Net.Stats().Malformed > 0:
		return 0, errors.New("a client could not decode what it was sent")
	case now-c.checkedAt < time.Second/4:
		return 0, nil
	}
	c.checkedAt = now
	for query := c.World.Query(ecs.All(c.Transform.ID())); query.Next(); checked++ {
		// A body keeps to the ground, and a player to its plane. An update that is decoded wrongly spoils all that follow it.
		t, _ := c.Transform.Confirmed(query.Entity())
		height := 0.0
		if query.Has(c.Health.ID()) {
			height = workload.Height(t.Position.X, t.Position.Z)
		}
		if math.Abs(t.Position.Y-height) > 0.001 {
			err = fmt.Errorf("a client decoded the position %v, where the height is %.3f", t.Position, height)
		}
	}
	return checked, err
}
