package ecs

import (
	"testing"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type (
	number  struct{ N int64 }
	childOf struct{ arche.Relation }
)

func populate(t testing.TB, count int) (*arche.World, *Memory, arche.ID) {
	world := arche.NewWorld()
	id, relation := arche.ComponentID[number](&world), arche.ComponentID[childOf](&world)
	var parents [3]arche.Entity
	for i := range count {
		e := world.NewEntity(id)
		if (*number)(world.Get(e, id)).N = int64(i); i < len(parents) {
			parents[i] = e
		} else if i%5 == 0 {
			world.Relations().Exchange(e, []arche.ID{relation}, nil, relation, parents[i%3])
		} else if i%7 == 0 {
			world.RemoveEntity(e)
		}
	}
	memory, err := NewMemory(&world)
	require.NoError(t, err)
	return &world, memory, id
}

func TestScanSeesWhatAPlainQuerySees(t *testing.T) {
	for _, count := range []int{0, 1, 500} {
		world, memory, id := populate(t, count)
		plain, scanned := map[arche.Entity]number{}, map[arche.Entity]number{}
		for query := world.Query(arche.All(id)); query.Next(); {
			plain[query.Entity()] = *(*number)(query.Get(id))
		}
		memory.Scan(arche.All(id), func(table Table) {
			for i, value := range unsafe.Slice((*number)(table.Column(id)), len(table.Entities)) {
				scanned[table.Entities[i]] = value
			}
		})
		assert.Equal(t, plain, scanned)
		assert.False(t, world.IsLocked())
	}
}

func TestEntityFromBeforeAResetIsNotAlive(t *testing.T) {
	world, memory, id := populate(t, 10)
	e := world.NewEntity(id)
	assert.True(t, memory.Alive(e))
	assert.False(t, memory.WasReset())
	world.Reset()
	assert.Nil(t, memory.Get(e, id))
	assert.True(t, memory.WasReset())
	assert.False(t, memory.WasReset())
}

func BenchmarkSum(b *testing.B) {
	world, memory, id := populate(b, 100000)
	var sum int64
	b.Run("query", func(b *testing.B) {
		for b.Loop() {
			for query := world.Query(arche.All(id)); query.Next(); {
				sum += (*number)(query.Get(id)).N
			}
		}
	})
	b.Run("scan", func(b *testing.B) {
		for b.Loop() {
			memory.Scan(arche.All(id), func(table Table) {
				for _, value := range unsafe.Slice((*number)(table.Column(id)), len(table.Entities)) {
					sum += value.N
				}
			})
		}
	})
}
