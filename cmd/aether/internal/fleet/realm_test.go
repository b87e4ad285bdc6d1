//go:build !js

package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
)

func TestACensusOfZonesFindsWhatIsLostOrDoubled(t *testing.T) {
	zone := func(number int, run int64, arrivals uint64, brands ...int32) event {
		return event{Zone: &zoneState{Number: number, Run: run, Stats: aether.ZoneStats{Arrivals: arrivals}, Brands: brands}}
	}
	events := []event{zone(0, 1, 3), zone(0, 1, 5), zone(0, 2, 1, 0, 1), zone(1, 1, 4, 1, -1)}
	var result RealmResult
	result.count(events, events[2:], 4)
	assert.Equal(t, RealmResult{Handovers: 10, Lost: 1, Duplicated: 1}, result)
}
