package inspect

import (
	"slices"

	"github.com/aethernet-go/aether"
)

const (
	maxCorrections = 256
	maxDivergences = 64
)

type correction struct {
	Tick                 aether.Tick
	Seconds              float64
	Entity, Field        string
	Size                 float64
	Predicted, Confirmed string
	LateInput            bool
	// Writers are the systems that were seen to change the entity outside prediction beforehand.
	Writers []writer

	id aether.NetworkID
}

type divergence struct {
	System, Field string
	Count         uint64
}

// corrections keeps the newest ones even with no page open, since a snap is looked into after it is seen.
type corrections struct {
	ring        [maxCorrections]correction
	count       int
	divergences []divergence
}

func (in *Inspector) noteReconciliation(r aether.Reconciliation) {
	log := &in.corrections
	for _, c := range r.Corrections {
		log.ring[log.count%maxCorrections] = correction{
			Tick: c.Tick, Seconds: in.app.Now().Seconds(), Field: c.Field, Size: finite(c.Size),
			Predicted: c.Predicted, Confirmed: c.Confirmed, LateInput: c.LateInput,
			Writers: in.suspects.blame(c), id: in.net.ID(c.Entity),
		}
		log.count++
	}
}

func (c *corrections) noteDivergence(d aether.Divergence) {
	if i := slices.IndexFunc(c.divergences, func(known divergence) bool { return known.System == d.System && known.Field == d.Field }); i >= 0 {
		c.divergences[i].Count++
	} else if len(c.divergences) < maxDivergences {
		c.divergences = append(c.divergences, divergence{d.System, d.Field, 1})
	}
}

// newest is the zero correction if there has been none.
func (c *corrections) newest() correction { return c.ring[max(c.count-1, 0)%maxCorrections] }

// report lists the corrections from the newest back.
func (c *corrections) report() ([]correction, []divergence) {
	all := make([]correction, min(c.count, maxCorrections))
	for i := range all {
		all[i] = c.ring[(c.count-1-i)%maxCorrections]
		all[i].Entity = all[i].id.String()
	}
	return all, slices.Clone(c.divergences)
}
