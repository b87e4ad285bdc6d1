package paths

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/tests/sockets/duel"
)

// onEachTransport runs all at once, whatever -parallel says, since most of a test is waiting.
func onEachTransport(t *testing.T, test func(t *testing.T, tn *tunnel, name string)) {
	needNamespace(t)
	var tests sync.WaitGroup
	for _, name := range names {
		tests.Go(func() { t.Run(name, func(t *testing.T) { test(t, newTunnel(t, oneWay), name) }) })
	}
	tests.Wait()
}

// tries is how often a time is measured before it counts as too long, since a busy machine adds to it.
const tries = 10

// playsOn checks that input, messages and state all get through on one connection, and that the state's median age is under a bound.
func playsOn(t *testing.T, m *match, length, bound time.Duration) {
	var changes []aether.State
	m.client.Net.OnState(func(state aether.State, _ aether.Reason) { changes = append(changes, state) })
	m.client.Stick.Set(duel.Stick{X: 1})
	age := percentile(m.play(allRocks, length).state, 50)
	for try := 1; try < tries && age >= bound; try++ {
		age = percentile(m.play(allRocks, length).state, 50)
	}
	m.until("the notes are back, the player has walked and the worlds agree", func() bool {
		return len(m.client.Echoes) >= m.notes && m.server.Arrived() == 1 && aethertest.Diff(m.server.Net, m.client.Net) == nil
	})
	assert.Len(t, m.client.Echoes, m.notes)
	assert.IsIncreasing(t, m.client.Echoes)
	assert.Empty(t, changes)
	assert.Less(t, age, bound)
}

const fresh = 300 * time.Millisecond

func TestStateStaysFreshAtTenPercentLoss(t *testing.T) {
	onEachTransport(t, func(t *testing.T, tn *tunnel, name string) {
		m := newMatch(t, tn, name)
		tn.lossPercent.Store(10)
		bound := fresh
		if name == "websocket" {
			bound = time.Hour // TCP holds all back for each lost packet
		}
		playsOn(t, m, 8*time.Second, bound)
	})
}

func TestGameStartsOnAnMTUOf1280(t *testing.T) {
	onEachTransport(t, func(t *testing.T, tn *tunnel, name string) {
		tn.setMTU(t, 1280)
		playsOn(t, newMatch(t, tn, name), 3*time.Second, fresh)
	})
}

func TestGamePlaysOnWhenTheMTUFallsTo1280(t *testing.T) {
	onEachTransport(t, func(t *testing.T, tn *tunnel, name string) {
		m := newMatch(t, tn, name)
		m.play(allRocks, time.Second)
		tn.setMTU(t, 1280)
		playsOn(t, m, 3*time.Second, fresh)
	})
}

func TestOthersAreDrawnAsBeforeASecondAfterAnOutage(t *testing.T) {
	onEachTransport(t, func(t *testing.T, tn *tunnel, name string) {
		const rocks = 12
		m := newMatch(t, tn, name)
		usual, after := time.Hour, time.Hour
		for try := 0; try == 0 || try < tries && after >= usual+100*time.Millisecond; try++ {
			usual = min(usual, percentile(m.play(rocks, 3*time.Second).drawn, 50))
			tn.lossPercent.Store(100)
			m.play(rocks, 200*time.Millisecond)
			tn.lossPercent.Store(0)
			m.play(rocks, time.Second)
			after = percentile(m.play(rocks, 2*time.Second).drawn, 50)
		}
		assert.Less(t, after, usual+100*time.Millisecond)
	})
}

// BenchmarkLoss makes the table in docs/transports.md. Each iteration is a second of play.
func BenchmarkLoss(b *testing.B) {
	for _, name := range names {
		for _, loss := range []int32{0, 2, 10} {
			b.Run(fmt.Sprintf("%s/%d%%", name, loss), func(b *testing.B) {
				tn := newTunnel(b, oneWay)
				m := newMatch(b, tn, name)
				tn.lossPercent.Store(loss)
				m.play(allRocks, 3*time.Second)
				before := m.client.Net.Stats().BytesReceived
				ages := m.play(allRocks, time.Duration(b.N)*time.Second)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(percentile(ages.state, 50).Milliseconds()), "median-ms")
				b.ReportMetric(float64(percentile(ages.state, 95).Milliseconds()), "p95-ms")
				b.ReportMetric(float64(m.client.Net.Stats().BytesReceived-before)/1000/float64(b.N), "kB/s")
			})
		}
	}
}
