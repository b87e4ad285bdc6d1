package diff

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/tests/slow"
)

// patch returns the size of a patch, which it checks.
func patch(t testing.TB, copies []Copy, old, data []byte, unit int) int {
	var w, out bitio.Writer
	var r bitio.Reader
	WriteData(&w, copies, data, unit)
	r.Reset(w.Bytes())
	require.True(t, bytes.Equal(data, ReadData(&r, &out, old, len(data), unit)))
	require.True(t, r.Done())
	return len(w.Bytes())
}

// kind is a sort of element: some bits that vary, behind some that all share.
type kind struct {
	name   string
	shared int
	width  func(v uint64) uint
	draw   func(*rand.Rand) uint64
}

func fixed(width uint) func(uint64) uint { return func(uint64) uint { return width } }

var kinds = []kind{
	{"items", 0, func(v uint64) uint { return 20 + uint(v&7) }, func(r *rand.Rand) uint64 { return r.Uint64N(1 << 20) }},
	{"flags", 0, fixed(1), func(r *rand.Rand) uint64 { return r.Uint64N(2) }},
	{"mostly alike", 300, fixed(16), func(r *rand.Rand) uint64 { return r.Uint64N(1 << 16) }},
	{"two bits apart", 61, fixed(2), func(r *rand.Rand) uint64 { return r.Uint64N(4) }},
	{"mostly zero", 0, fixed(7), func(r *rand.Rand) uint64 { return r.Uint64N(128) * (r.Uint64N(50) / 49) }},
	{"all alike", 0, fixed(13), func(*rand.Rand) uint64 { return 77 }},
}

func (k kind) list(random *rand.Rand, n int) (list []uint64) {
	for range n {
		list = append(list, k.draw(random))
	}
	return list
}

func (k kind) pack(list []uint64) []byte {
	var w bitio.Writer
	w.Sized(uint64(len(list)))
	for _, v := range list {
		w.Append([]byte("the same in every element, and as long as any needs"), k.shared)
		w.Write(v, k.width(v))
	}
	return w.Bytes()
}

func (k kind) edit(random *rand.Rand, list []uint64) []uint64 {
	switch i, last := random.IntN(len(list)), len(list)-1; random.IntN(5) {
	case 0:
		return slices.Insert(list, i, k.draw(random))
	case 1:
		return slices.Delete(list, i, i+1)
	case 2:
		list[i] = list[last]
		return list[:last]
	case 3:
		list[i], list[last-i] = list[last-i], list[i]
	default:
		list[i] ^= 1
	}
	return list
}

func TestAPatchGrowsWithTheEditsAndNotWithTheString(t *testing.T) {
	var f Finder
	for _, k := range kinds {
		for _, edits := range []int{1, 5, 40} {
			worst := 0
			for seed := range uint64(slow.Pick(4, 40)) {
				random := rand.New(rand.NewPCG(seed, 1))
				list := k.list(random, 10_000)
				old := k.pack(list)
				for range edits {
					list = k.edit(random, list)
				}
				worst = max(worst, patch(t, f.Find(old, k.pack(list), 1), old, k.pack(list), 1))
			}
			t.Log(k.name, edits, worst)
			assert.LessOrEqual(t, worst, 20+30*edits, "%d edits of %s", edits, k.name)
		}
	}
}

func TestALogPatchesAnyVersionThatItReachesIntoAnyLaterOne(t *testing.T) {
	var f Finder
	random, k := rand.New(rand.NewPCG(1, 1)), kinds[0]
	list, log := k.list(random, 1000), NewLog(1)
	versions := [][]byte{nil, k.pack(list)}
	for tick := netid.Tick(2); tick < 400; tick++ {
		list = k.edit(random, list)
		versions = append(versions, k.pack(list))
		log.Add(tick, f.Find(versions[tick-1], versions[tick], 1), len(versions[tick]))
		log.Trim(tick)
		from := tick - 1 - netid.Tick(random.IntN(int(min(tick-1, 100))))
		to := from + 1 + netid.Tick(random.IntN(int(tick-from)))
		require.True(t, log.Reaches(from))
		copies, changed := log.Between(nil, from, to)
		require.True(t, changed)
		require.LessOrEqual(t, patch(t, copies, versions[from], versions[to], 1), 20+20*int(to-from))
	}
	assert.False(t, log.Reaches(100))
	assert.LessOrEqual(t, log.bytes, spare*log.size)
}

func FuzzFind(f *testing.F) {
	text := []byte("a string that is long enough to have something worth copying in it")
	for unit := range uint8(3) {
		f.Add(text, slices.Concat(text[24:], []byte("new"), text[:40]), unit)
	}
	f.Fuzz(func(t *testing.T, old, data []byte, choice uint8) {
		unit := []int{1, 8, 64}[choice%3]
		old, data = old[:len(old)*8/unit*unit/8], data[:len(data)*8/unit*unit/8]
		copies := new(Finder).Find(old, data, unit)
		patch(t, copies, old, data, unit)
		patch(t, Invert(nil, copies), data, old, unit)
	})
}

func FuzzReadData(f *testing.F) {
	old := []byte("a string that is long enough to have something worth copying in it")
	var w bitio.Writer
	WriteData(&w, new(Finder).Find(old, append(old[9:], '!'), 1), append(old[9:], '!'), 1)
	f.Add(w.Bytes(), false)
	f.Fuzz(func(t *testing.T, input []byte, whole bool) {
		var r bitio.Reader
		r.Reset(input)
		unit := 1
		if whole {
			unit = 8
		}
		require.LessOrEqual(t, len(ReadData(&r, new(bitio.Writer), old, 1000, unit)), 1000)
	})
}

func BenchmarkFind(b *testing.B) {
	for _, k := range kinds {
		random := rand.New(rand.NewPCG(1, 1))
		list := k.list(random, 10_000)
		old := k.pack(list)
		for name, data := range map[string][]byte{"one edit": k.pack(slices.Delete(list, 500, 501)), "all new": k.pack(k.list(random, 10_000))} {
			b.Run(k.name+"/"+name, func(b *testing.B) {
				var f Finder
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					f.Find(old, data, 1)
				}
			})
		}
	}
}
