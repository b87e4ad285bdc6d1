package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aethernet-go/aether"
)

const (
	// recent is how far back corrections count towards a finding.
	recent = 30 * time.Second
	// often is how many clamps make a finding.
	often = 10
	// worthSaving is the bytes a second below which a field's share does not matter.
	worthSaving = 500
	// maxOfAKind keeps one kind of finding from burying the others.
	maxOfAKind = 3
)

// finding is something that deserves a look: what it is about, what was seen, and what to do.
type finding struct{ Kind, Subject, Fact, Advice string }

func findings(r *report) []finding {
	var all []finding
	for _, kind := range [][]finding{silent(r), divergent(r), snapping(r), noisy(r), clamped(r), starved(r)} {
		all = append(all, kind[:min(len(kind), maxOfAKind)]...)
	}
	return all
}

func silent(r *report) (found []finding) {
	if r.Link != nil && r.Link.Silent > 0 {
		found = append(found, finding{"silence", "The server", fmt.Sprintf("has been silent for %d s.", int(r.Link.Silent)),
			"It has stopped, the link is down, or it waits for this client to be ready."})
	}
	for _, p := range r.Players.Items {
		if p.Silent > 0 && p.State != "Loading" {
			found = append(found, finding{"silence", fmt.Sprint("Player ", p.ID), fmt.Sprintf("has been silent for %d s.", int(p.Silent)),
				"The client has stopped, or the link is down."})
		}
	}
	return found
}

func divergent(r *report) (found []finding) {
	for _, d := range r.Divergences {
		found = append(found, finding{"determinism", d.Field,
			fmt.Sprintf("came out differently when system %s ran twice from the same state (%s).", d.System, times(d.Count)),
			"The system reads something that is not rolled back. Register that with Rollback."})
	}
	return found
}

func snapping(r *report) (found []finding) {
	byField := map[string][]correction{}
	for _, c := range r.Corrections {
		if r.Seconds-c.Seconds <= recent.Seconds() {
			byField[c.Field] = append(byField[c.Field], c)
		}
	}
	for _, field := range slices.SortedFunc(maps.Keys(byField), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(byField[b]), len(byField[a])), cmp.Compare(a, b))
	}) {
		misses := byField[field]
		worst := slices.MaxFunc(misses, func(a, b correction) int { return cmp.Compare(a.Size, b.Size) })
		fact := fmt.Sprintf("was corrected %s in the last %.0f s, by up to %.3g.", times(uint64(len(misses))), max(1, r.Seconds-misses[len(misses)-1].Seconds), worst.Size)
		found = append(found, finding{"snap", field, fact, cause(field, misses)})
	}
	return found
}

// cause gives the reason for a field's corrections as far as it was seen, and otherwise says that it was not.
func cause(field string, misses []correction) string {
	var late, above, below, pushed int
	culprits := map[string]bool{}
	for _, c := range misses {
		seen := false
		for _, w := range c.Writers {
			if w.Field == field {
				seen, culprits[w.System] = true, true
			}
		}
		if seen {
			pushed++
		}
		if c.LateInput {
			late++
		}
		predicted, predictedErr := strconv.ParseFloat(c.Predicted, 64)
		confirmed, confirmedErr := strconv.ParseFloat(c.Confirmed, 64)
		if cmp.Or(predictedErr, confirmedErr) == nil && predicted > confirmed {
			above++
		} else if cmp.Or(predictedErr, confirmedErr) == nil {
			below++
		}
	}
	switch {
	case pushed > 0:
		return fmt.Sprintf("System %s changed %s on this client, outside prediction, before %s. Add it with AddPredicted on both sides, or keep it off replicated fields.",
			strings.Join(slices.Sorted(maps.Keys(culprits)), " and system "), field, share(pushed, len(misses)))
	case 2*late > len(misses):
		return fmt.Sprintf("An input reached the server too late before %s. Look at loss, jitter and long frames on this client.", share(late, len(misses)))
	case late == 0 && len(misses) >= 5 && max(above, below) == len(misses):
		return "The prediction always errs the same way, and inputs were on time. One side applies a force or rule that the other does not."
	}
	return "The inspector cannot tell why: either side may have changed it. While this page is open, it names a system that changes the field outside prediction."
}

func share(some, all int) string {
	if all == 1 {
		return "that"
	}
	return fmt.Sprint(some, " of them")
}

func noisy(r *report) []finding {
	b := r.Bytes
	if b == nil || len(b.Fields) == 0 || b.Seconds < 1 {
		return nil
	}
	top := b.Fields[0]
	rate := float64(top.Bits) / 8 / b.Seconds
	if top.Bits <= 4*b.Sent || rate < worthSaving {
		return nil
	}
	name := top.Component
	if top.Field != "" {
		name += "." + top.Field
	}
	return []finding{{"bytes", name,
		fmt.Sprintf("takes %.0f%% of the bytes to player %d: %.1f kB/s.", min(100, 100*float64(top.Bits)/float64(8*b.Sent)), r.Chosen, rate/1000),
		`Give it a coarser step or fewer bits, change it less often, or skip it with net:"-".`}}
}

func clamped(r *report) (found []finding) {
	for _, c := range slices.SortedStableFunc(slices.Values(r.Clamps), func(a, b aether.Clamp) int { return cmp.Compare(b.Count, a.Count) }) {
		if c.Count >= often {
			found = append(found, finding{"clamp", c.Field, fmt.Sprintf("was clamped or held %s.", times(c.Count)),
				"It is out of its range, too long or not a number. Fix the value, or widen its tag."})
		}
	}
	return found
}

func starved(r *report) (found []finding) {
	for _, p := range r.Players.Items {
		if 2*p.Deferred <= p.Visible || p.Silent > 0 {
			continue
		}
		advice := "Raise the budget, shrink the view, or make the largest fields cheaper."
		if p.Rate < p.Budget {
			advice = fmt.Sprintf("The link is congested, and allows %d of the %d bytes a second in the budget.", p.Rate, p.Budget)
		}
		found = append(found, finding{"budget", fmt.Sprint("Player ", p.ID), fmt.Sprintf("is waiting for %d of %d entities.", p.Deferred, p.Visible), advice})
	}
	return found
}

func times(n uint64) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}
