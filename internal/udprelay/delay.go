package udprelay

import (
	"net"
	"net/netip"
	"slices"
	"sort"
	"sync"
	"time"
)

// maxDelayed bounds the packets in flight.
const maxDelayed = 1 << 16

type delayed struct {
	due    time.Time
	via    *net.UDPConn
	to     netip.AddrPort
	packet []byte
}

// delayLine sends packets when they are due. One goroutine does it, so equal
// delays keep their order.
type delayLine struct {
	wake, stop chan struct{}

	mu      sync.Mutex
	waiting []delayed // by due time
}

func newDelayLine() *delayLine {
	return &delayLine{wake: make(chan struct{}, 1), stop: make(chan struct{})}
}

func (l *delayLine) add(delay time.Duration, via *net.UDPConn, to netip.AddrPort, packet []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) >= maxDelayed {
		return false
	}
	due := time.Now().Add(delay)
	at := sort.Search(len(l.waiting), func(i int) bool { return l.waiting[i].due.After(due) })
	l.waiting = slices.Insert(l.waiting, at, delayed{due, via, to, slices.Clone(packet)})
	if at == 0 {
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
	return true
}

func (l *delayLine) run() {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		next, wait := l.next()
		if wait <= 0 {
			_, _ = next.via.WriteToUDPAddrPort(next.packet, next.to) // A failure is one more loss.
			continue
		}
		timer.Reset(wait)
		select {
		case <-timer.C:
		case <-l.wake:
		case <-l.stop:
			return
		}
	}
}

// next takes a packet that is due, or says how long to wait.
func (l *delayLine) next() (delayed, time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		return delayed{}, time.Hour
	}
	first := l.waiting[0]
	wait := time.Until(first.due)
	if wait <= 0 {
		l.waiting[0], l.waiting = delayed{}, l.waiting[1:]
	}
	return first, wait
}
