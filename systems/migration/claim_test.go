package migration

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/internal/title"
)

// rivalled is a hub that has granted the second epoch to another heir.
type rivalled struct {
	title.Holder
	refusal error
	asked   []uint64
}

func (*rivalled) Reach(context.Context) error { return nil }

func (h *rivalled) Inherit(_ context.Context, from title.Title) error {
	if h.asked = append(h.asked, from.Epoch+1); from.Epoch+1 == 2 {
		return h.refusal
	}
	return nil
}

func TestAClaimPassesARivalOnlyOnceThatHasLeftTheHub(t *testing.T) {
	hub, now := &rivalled{refusal: title.ErrSuperseded}, time.Duration(0)
	c := &claim{hub: hub, title: title.Title{Secret: "secret", Epoch: 1}}
	run := func(length time.Duration) {
		for end := now + length; now < end; now += 10 * time.Millisecond {
			if c.pursue(now, false, time.Second); c.errand != nil {
				c.errand.done <- <-c.errand.done // the hub answers within a frame
			}
		}
	}
	run(3 * reclaim)
	assert.True(t, c.refused)
	assert.Equal(t, []uint64{2, 2, 2}, hub.asked)

	hub.refusal, hub.asked = title.ErrVacant, nil
	run(reclaim)
	assert.True(t, c.granted && !c.refused)
	assert.Equal(t, []uint64{2, 3}, hub.asked)
}
