package diff

import (
	"slices"
	"sort"

	"github.com/aethernet-go/aether/netid"
)

// Log remembers what each version of a string took from the one before, and none of their bits.
// That is enough to patch any of those versions into the newest. Many may read it at once.
type Log struct {
	// first is the earliest tick whose version it can start from.
	first netid.Tick
	edits []edit
	// bytes is the memory of the edits, and size that of the newest version.
	bytes, size int
}

type edit struct {
	tick   netid.Tick
	copies []Copy
}

// Cost returns the bytes that a log takes for a version's copies.
func Cost(copies []Copy) int { return 40 + 12*len(copies) }

// NewLog returns the log of a string whose present version dates from a tick.
func NewLog(since netid.Tick) *Log { return &Log{first: since} }

// Add notes the version of a tick, which has size bytes.
func (l *Log) Add(tick netid.Tick, copies []Copy, size int) {
	l.edits, l.bytes, l.size = append(l.edits, edit{tick, slices.Clone(copies)}), l.bytes+Cost(copies), size
}

// spare is how many times a string's own size its log may take for old edits. It lets a client
// catch up that needs longer to get the whole string than the server's history lasts.
const spare = 4

// Trim forgets those edits up to a tick for which there is no room to spare. The log may be nil.
func (l *Log) Trim(through netid.Tick) {
	for l != nil && l.bytes > spare*l.size && l.edits[0].tick <= through {
		l.first, l.bytes = l.edits[0].tick, l.bytes-Cost(l.edits[0].copies)
		l.edits[0] = edit{}
		l.edits = l.edits[1:]
	}
}

// Reaches reports whether the log goes back to the version that held at a tick. It may be nil.
func (l *Log) Reaches(tick netid.Tick) bool { return l != nil && tick >= l.first }

// Between returns, in scratch's memory, what the version of one tick has of an earlier one's that it Reaches.
func (l *Log) Between(scratch []Copy, from, to netid.Tick) (copies []Copy, changed bool) {
	after := func(tick netid.Tick) int {
		return sort.Search(len(l.edits), func(i int) bool { return l.edits[i].tick > tick })
	}
	if first, end := after(from), after(to); first < end {
		return compose(scratch[:0], l.edits[first:end]), true
	}
	return scratch[:0], false
}

// compose appends the copies of several edits together. Halving keeps a long series from costing the square of its length.
func compose(out []Copy, edits []edit) []Copy {
	if len(edits) == 1 {
		return append(out, edits[0].copies...)
	}
	start := len(out)
	out = compose(out, edits[:len(edits)/2])
	middle := len(out)
	out = compose(out, edits[len(edits)/2:])
	earlier, later, end := out[start:middle], out[middle:], len(out)
	for _, c := range later {
		i := sort.Search(len(earlier), func(i int) bool { return earlier[i].end() > int(c.From) })
		for ; i < len(earlier) && earlier[i].To < c.From+c.Length; i++ {
			e := earlier[i]
			from, to := max(e.To, c.From), min(e.To+e.Length, c.From+c.Length)
			if to-from >= shortest {
				out = append(out, Copy{c.To + from - c.From, e.From + from - e.To, to - from})
			}
		}
	}
	return append(out[:start], out[end:]...)
}
