package wholegame

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/slow"
)

var (
	seedCount   = flag.Int("seeds", slow.Pick(40, 100), "how many seeds to run")
	firstSeed   = flag.Uint64("first", 1, "the first seed")
	oneSeed     = flag.Int64("seed", -1, "run this seed alone")
	ruleList    = flag.String("rules", "", "the rules to check, such as 1,4; all by default")
	actionList  = flag.String("actions", "", "the kinds of action to draw from, such as run,warp; all by default")
	withoutList = flag.String("without", "", "kinds of action to leave out")
	keepList    = flag.String("keep", "", "with -seed, the numbers of the only actions to play, or none")
	shrinking   = flag.Bool("shrink", true, "find the shortest list of actions for the first seed of each kind of failure")
	onlyCause   = flag.String("cause", "", "shrink only the failures whose names hold this text")
)

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

func chosenRules(t *testing.T, list string) ruleSet {
	rules := ruleSet{0: true}
	for _, item := range items(cmp.Or(list, "1,2,3,4,5,6,7,8,9")) {
		rule, err := strconv.Atoi(item)
		require.True(t, err == nil && 0 <= rule && rule <= ruleCount, "-rules has %q; give numbers up to %d", item, ruleCount)
		rules[rule] = true
	}
	return rules
}

func chosenKinds(t *testing.T, kinds []*kind) []*kind {
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	with, without := items(*actionList), items(*withoutList)
	require.Subset(t, names, slices.Concat(with, without), "-actions and -without take kinds of action")
	chosen := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool {
		return len(with) > 0 && !slices.Contains(with, k.name) || slices.Contains(without, k.name)
	})
	require.NotEmpty(t, chosen, "no kind of action is left")
	return chosen
}

func TestRandomWholeGamesKeepTheNineRules(t *testing.T) {
	allowed := chosenKinds(t, kinds)
	campaign{"NineRules", func(seed uint64) scenario { return newScenario(seed, allowed) }, play}.run(t, *seedCount)
}

// campaign is one way to draw scenarios and to play them. name picks its test.
type campaign struct {
	name string
	draw func(seed uint64) scenario
	play func(scenario, ruleSet) result
}

func (c campaign) run(t *testing.T, count int) {
	rules, first := chosenRules(t, *ruleList), *firstSeed
	if *oneSeed >= 0 {
		first, count = uint64(*oneSeed), 1
	}
	draw := func(seed uint64) scenario {
		s := c.draw(seed)
		if keep := items(*keepList); len(keep) > 0 {
			s.actions = slices.DeleteFunc(s.actions, func(a action) bool { return !slices.Contains(keep, strconv.Itoa(a.Index)) })
		}
		return s
	}
	var (
		next    atomic.Int64
		workers sync.WaitGroup
		mu      sync.Mutex
		checked [ruleCount + 1]int
	)
	failed, details := map[cause][]uint64{}, map[cause]string{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := next.Add(1); n <= int64(count); n = next.Add(1) {
				seed := first + uint64(n) - 1
				r := c.play(draw(seed), rules)
				mu.Lock()
				for _, f := range r.faults {
					if len(failed[f.cause]) == 0 || seed < slices.Min(failed[f.cause]) {
						details[f.cause] = f.detail
					}
					failed[f.cause] = append(failed[f.cause], seed)
					t.Logf("seed %d: %v", seed, f.cause)
				}
				for rule, n := range r.checked {
					checked[rule] += n
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()

	summary := fmt.Sprintf("%d seeds; comparisons for each rule: %v", count, checked[1:])
	byRule := func(a, b cause) int { return cmp.Or(a.rule-b.rule, cmp.Compare(a.text, b.text)) }
	for _, why := range slices.SortedFunc(maps.Keys(failed), byRule) {
		seeds := slices.Sorted(slices.Values(failed[why]))
		summary += fmt.Sprintf("\n%6d  %v %v", len(seeds), why, seeds[:min(len(seeds), 4)])
		t.Fail()
		if (*shrinking || count == 1) && strings.Contains(why.text, *onlyCause) {
			t.Log(c.explain(draw(seeds[0]), rules, fault{why, details[why]}))
		}
	}
	t.Log(summary)
}

// explain shrinks a scenario that fails, and says how to play what is left.
func (c campaign) explain(s scenario, rules ruleSet, f fault) string {
	var story []string
	fails := func(s scenario) bool {
		r := c.play(s, rules)
		again := r.find(f.cause)
		if again != nil {
			f, story = *again, r.story
		}
		return again != nil
	}
	// What the collector does is not repeated by a seed.
	if fails(s) && *shrinking {
		s = s.shrink(fails)
	}
	var keep []string
	for _, a := range s.actions {
		keep = append(keep, strconv.Itoa(a.Index))
	}
	command := fmt.Sprintf("go test ./tests/wholegame -run %s -seed %d -keep %s", c.name, s.seed, cmp.Or(strings.Join(keep, ","), "none"))
	for _, name := range []string{"rules", "actions", "without"} {
		if value := flag.Lookup(name).Value.String(); value != "" {
			command += fmt.Sprintf(" -%s %s", name, value)
		}
	}
	lines := slices.Concat([]string{fmt.Sprintf("seed %d breaks %v", s.seed, f.cause), f.detail, fmt.Sprintf("%+v", s.settings)}, story, []string{command})
	return strings.Join(lines, "\n")
}

func TestASeedPlaysTheSameGameAgain(t *testing.T) {
	rules := chosenRules(t, "1,2,3,4,5,6,7,8")
	for seed := range uint64(5) {
		assert.Equal(t, play(newScenario(seed, kinds), rules), play(newScenario(seed, kinds), rules))
	}
}

func TestEveryRuleAndActionComesIntoPlay(t *testing.T) {
	total, streams := result{}, 0
	for seed := range uint64(40) {
		r := play(newScenario(seed, kinds), chosenRules(t, ""))
		total.marks, total.story = total.marks+r.marks, append(total.story, r.story...)
		if r.streamed {
			streams++
		}
		for rule, n := range r.checked {
			total.checked[rule] += n
		}
	}
	assert.Greater(t, streams, 10)
	assert.NotContains(t, total.checked[1:], 0)
	assert.Positive(t, total.marks, "texts no longer show on the wire; teach eachMark the format")
	story := strings.Join(total.story, "\n")
	for _, k := range kinds {
		assert.True(t, strings.Contains(story, " "+k.name+": "), k.name)
	}
}

func TestShrinkingKeepsOnlyTheActionsThatMatter(t *testing.T) {
	s := newScenario(1, kinds)
	needed := []action{s.actions[2], s.actions[11], s.actions[12]}
	short := s.shrink(func(s scenario) bool {
		return !slices.ContainsFunc(needed, func(a action) bool { return !slices.Contains(s.actions, a) })
	})
	assert.Equal(t, needed, short.actions)
}
