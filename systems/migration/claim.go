package migration

import (
	"context"
	"errors"
	"time"

	"github.com/aethernet-go/aether/internal/title"
)

// hubTimeout bounds one question to the hub, and reclaim is the pause after one that has failed.
const hubTimeout, reclaim = 2 * time.Second, time.Second

// errand is a question to the hub, which is asked off the app's goroutine.
type errand struct {
	done   chan error
	cancel context.CancelFunc
}

func ask(question func(context.Context) error) *errand {
	ctx, cancel := context.WithTimeout(context.Background(), hubTimeout)
	e := &errand{make(chan error, 1), cancel}
	go func() {
		defer cancel()
		e.done <- question(ctx)
	}()
	return e
}

// claim gets the next epoch of a title from the hub.
type claim struct {
	hub   title.Holder
	title title.Title
	// granted is final. refused says that another host had the code when the hub last answered.
	granted, refused bool

	errand *errand
	// reached says that the hub has just answered. doubted says that before then it did not, so it may be this side that was cut off.
	reached, doubted bool
	notBefore        time.Duration
}

// pursue goes on with the claim. Unless the old host is sure to be gone, it first checks that the hub can be reached. A claim that
// waited out this side's own outage would unseat a sound host, so after one the client has a time of patience in which to find that host again.
func (c *claim) pursue(now time.Duration, sure bool, patience time.Duration) {
	switch hub, from := c.hub, c.title; {
	case c.granted || now < c.notBefore:
	case c.errand != nil:
		c.collect(now, sure, patience)
	case !sure && !c.reached:
		c.errand = ask(hub.Reach)
	default:
		c.reached, c.errand = true, ask(func(ctx context.Context) error { return hub.Inherit(ctx, from) })
	}
}

func (c *claim) collect(now time.Duration, sure bool, patience time.Duration) {
	var err error
	select {
	case err = <-c.errand.done:
	default:
		return
	}
	c.errand, c.refused = nil, errors.Is(err, title.ErrSuperseded)
	switch {
	case c.refused: // That host may yet die before this side has heard from it.
		c.notBefore = now + reclaim
	case errors.Is(err, title.ErrVacant):
		c.title.Epoch++
	case err != nil:
		c.reached, c.doubted, c.notBefore = false, !sure, now+reclaim
	case c.reached:
		c.granted = true
	case c.doubted:
		c.doubted, c.notBefore = false, now+patience
	default:
		c.reached = true
	}
}

// made reports whether the hub may be about to grant it.
func (c *claim) made() bool { return c != nil && c.reached && c.errand != nil }

func (c *claim) drop() {
	if c != nil && c.errand != nil {
		c.errand.cancel()
	}
}
