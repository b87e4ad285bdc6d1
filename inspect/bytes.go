package inspect

import (
	"cmp"
	"slices"
	"time"

	"github.com/aethernet-go/aether"
)

const (
	// maxMeters bounds the players whose bits are counted at once, since counting doubles their encoding.
	maxMeters = 8
	// window is half of the longest time that a breakdown covers.
	window = 5 * time.Second
)

// breakdown is where one player's bytes went. The fields, HeaderBits and MessageBits add up to Sent.
type breakdown struct {
	Seconds                 float64
	Sent                    uint64
	HeaderBits, MessageBits uint64
	Fields                  []aether.FieldBits
}

type meters map[*aether.Client]*meter

type meter struct {
	asked        time.Duration
	older, newer reading
	// borrowed says that the game was already counting, and so decides when to stop.
	borrowed bool
}

type reading struct {
	at   time.Duration
	sent uint64
	aether.Bandwidth
}

func readingOf(client *aether.Client, now time.Duration) reading {
	return reading{now, client.Stats().BytesSent, client.Bandwidth()}
}

// read returns nil if too many players are being counted.
func (ms *meters) read(client *aether.Client, now time.Duration) *breakdown {
	m, current := (*ms)[client], readingOf(client, now)
	if m == nil {
		if len(*ms) == maxMeters {
			return nil
		}
		if *ms == nil {
			*ms = meters{}
		}
		m = &meter{older: current, newer: current, borrowed: current.Bytes > 0}
		(*ms)[client] = m
	}
	client.CountBits(true)
	if current.Bytes < m.newer.Bytes { // the game stopped the count
		m.older, m.newer = current, current
	}
	if m.asked = now; now-m.newer.at >= window {
		m.older, m.newer = m.newer, current
	}
	return current.since(m.older)
}

func (r reading) since(start reading) *breakdown {
	b := &breakdown{Seconds: (r.at - start.at).Seconds(), Sent: r.sent - start.sent}
	// State is counted as it is written, which can be before the transport takes it.
	b.HeaderBits = 8 * min(r.Bytes-start.Bytes, b.Sent)
	b.MessageBits = 8*b.Sent - b.HeaderBits
	before := map[[2]string]uint64{}
	for _, field := range start.Fields {
		before[[2]string{field.Component, field.Field}] = field.Bits
	}
	// A large value is counted when it is queued. The smallest come first, so that it alone is cut to what has left.
	grown := func(f aether.FieldBits) uint64 { return f.Bits - min(f.Bits, before[[2]string{f.Component, f.Field}]) }
	for _, field := range slices.SortedStableFunc(slices.Values(r.Fields), func(a, b aether.FieldBits) int { return cmp.Compare(grown(a), grown(b)) }) {
		field.Bits = min(grown(field), b.HeaderBits)
		if field.Bits > 0 {
			b.Fields = append(b.Fields, field)
			b.HeaderBits -= field.Bits
		}
	}
	slices.SortStableFunc(b.Fields, func(a, b aether.FieldBits) int { return cmp.Compare(b.Bits, a.Bits) })
	return b
}

func (ms meters) expire(now time.Duration) {
	for client, m := range ms {
		if now-m.asked > lease {
			if delete(ms, client); !m.borrowed {
				client.CountBits(false)
			}
		}
	}
}
