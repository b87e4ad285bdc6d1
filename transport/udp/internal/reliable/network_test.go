package reliable

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const idle = 30 * time.Second

// peer is an endpoint and the program above it.
type peer struct {
	*Endpoint
	toWrite, read []byte
	paused        bool
	datagrams     [][]byte
	sentAt        []time.Duration
	busyUntil     time.Duration
}

type flight struct {
	at   time.Duration
	to   *peer
	data []byte
}

// network joins two peers on a virtual clock that jumps from one deadline or
// arrival to the next, so a missing deadline shows as a stall.
type network struct {
	t               testing.TB
	random          *rand.Rand
	now             time.Duration
	a, b            *peer
	flights         []flight
	loss, duplicate float64
	latency, jitter time.Duration
	// A bottleneck passes rate bytes a second, and drops what would wait longer than buffer.
	rate       int
	buffer     time.Duration
	overflowed int
}

func newNetwork(t testing.TB, seed uint64) *network {
	return &network{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), latency: 25 * time.Millisecond,
		a: &peer{Endpoint: New(0, idle)}, b: &peer{Endpoint: New(0, idle)},
	}
}

func (n *network) noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(n.random.Uint32())}).Read(data)
	return data
}

func (n *network) serve(p, other *peer) {
	var buffer [2 * MaxPacket]byte
	for !p.paused {
		count := p.Read(buffer[:1+n.random.IntN(len(buffer))])
		p.read = append(p.read, buffer[:count]...)
		if count == 0 {
			break
		}
	}
	for {
		p.toWrite = p.toWrite[p.Write(p.toWrite):]
		data := p.Next(n.now, buffer[:])
		if data == nil {
			return
		}
		n.carry(p, other, bytes.Clone(data))
	}
}

func (n *network) carry(from, to *peer, data []byte) {
	from.sentAt = append(from.sentAt, n.now)
	leaves := n.now
	if n.rate > 0 {
		if from.busyUntil > n.now+n.buffer {
			n.overflowed++
			return
		}
		leaves = max(from.busyUntil, n.now) + time.Second*time.Duration(len(data))/time.Duration(n.rate)
		from.busyUntil = leaves
	}
	for again := n.random.Float64() >= n.loss; again; again = n.random.Float64() < n.duplicate {
		f := flight{leaves + n.latency + time.Duration(n.random.Int64N(int64(n.jitter)+1)), to, data}
		i, _ := slices.BinarySearchFunc(n.flights, f.at+1, func(f flight, at time.Duration) int { return cmp.Compare(f.at, at) })
		n.flights = slices.Insert(n.flights, i, f)
	}
}

// run reports whether done came true within limit.
func (n *network) run(limit time.Duration, done func() bool) bool {
	for end := n.now + limit; ; {
		n.serve(n.a, n.b)
		n.serve(n.b, n.a)
		if finished := done(); finished || n.now == end {
			return finished
		}
		next := min(n.a.Deadline(), n.b.Deadline(), end)
		if next <= n.now {
			require.FailNow(n.t, "a deadline passed with nothing to send", "at %v", n.now)
		}
		if len(n.flights) == 0 || n.flights[0].at > next {
			n.now = next
			continue
		}
		f := n.flights[0]
		n.now, n.flights = f.at, n.flights[1:]
		datagram, err := f.to.Receive(n.now, f.data)
		if err != nil {
			require.NoError(n.t, err)
		}
		if datagram != nil {
			f.to.datagrams = append(f.to.datagrams, datagram)
		}
	}
}

func (n *network) wait(d time.Duration) { n.run(d, func() bool { return false }) }

// transfer sends size bytes from a to b and returns how long they took.
func (n *network) transfer(size int) time.Duration {
	start, data := n.now, n.noise(size)
	n.a.toWrite, n.b.read = data, nil
	require.True(n.t, n.run(10*time.Minute, func() bool { return len(n.b.read) >= size }))
	require.True(n.t, bytes.Equal(data, n.b.read))
	return n.now - start
}
