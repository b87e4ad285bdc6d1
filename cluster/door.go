//go:build !js

package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/transport"
)

const (
	maxConnections, maxHandshakes = 1 << 16, 1024
	// maxSeatConnections bounds the connections that show one ticket at once: a few routes, and a resume of each.
	maxSeatConnections = 8
	// A listener is asked often for a while after a ticket was accepted, and otherwise seldom.
	hurry, hurryFor, amble = time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond
)

// door is the ports that a node's rooms share. It takes each connection to the room that its ticket names.
type door struct {
	tickets   protocol.Tickets
	driver    *driver
	listeners []transport.Listener

	mu sync.Mutex
	// shown carries a ticket from the handshake to the connection that comes of it.
	shown map[caller]shown

	// The rest belongs to the driver's goroutine.
	task    *task.Task
	shownAt time.Duration
	waiting map[uint64]int
	zones   map[uint64]*runner
}

type caller struct {
	client aether.ClientID
	remote string
}

type shown struct {
	serial uint64
	at     time.Duration
}

func openDoor(config *Config, driver *driver) (*door, error) {
	d := &door{driver: driver, shown: map[caller]shown{}, waiting: map[uint64]int{}, zones: map[uint64]*runner{}}
	_, _ = rand.Read(d.tickets[:]) // it cannot fail
	for _, t := range config.Transports {
		listener, err := t.Listen(transport.ListenConfig{Addr: config.BindAddr, CertPath: config.CertPath, KeyPath: config.KeyPath, Authenticate: d.authenticate,
			MaxPending: maxHandshakes, MaxPerAddress: config.MaxPerAddress, MaxConnections: maxConnections, Logger: config.Logger})
		if err != nil {
			return nil, errors.Join(err, d.close())
		}
		d.listeners = append(d.listeners, listener)
	}
	return d, nil
}

func (d *door) close() (err error) {
	for _, listener := range d.listeners {
		err = errors.Join(err, listener.Close())
	}
	return err
}

// addr is asked afresh, since a self-signed certificate is replaced in time.
func (d *door) addr() string {
	addrs := make([]string, len(d.listeners))
	for i, listener := range d.listeners {
		addrs[i] = listener.Addr()
	}
	return strings.Join(addrs, ",")
}

func (d *door) authenticate(_ context.Context, claim transport.Credentials) error {
	serial, ok := d.tickets.Check(claim.Token, claim.Client)
	if !ok {
		return errors.New("this server takes only its own tickets; join through the hub, with package lobby")
	}
	d.mu.Lock()
	d.shown[caller{claim.Client, claim.RemoteAddr}] = shown{serial, d.driver.now()}
	d.mu.Unlock()
	d.driver.post(func() {
		d.shownAt = d.driver.now()
		d.task.Wake()
	})
	return nil
}

func (d *door) run(t *task.Task, node *protocol.Node) {
	d.task = t
	for sweptAt := time.Duration(0); ; {
		now := d.driver.now()
		for _, listener := range d.listeners {
			for conn := listener.Accept(now); conn != nil; conn = listener.Accept(now) {
				d.route(conn, node)
			}
		}
		if now-sweptAt > protocol.TicketLife {
			d.mu.Lock()
			maps.DeleteFunc(d.shown, func(_ caller, s shown) bool { return s.at < sweptAt })
			d.mu.Unlock()
			sweptAt = now
		}
		if now-d.shownAt < hurryFor {
			t.Park(hurry)
		} else {
			t.Park(amble)
		}
	}
}

func (d *door) route(conn transport.Conn, node *protocol.Node) {
	info := conn.Info()
	d.mu.Lock()
	serial := d.shown[caller{info.Client, info.RemoteAddr}].serial
	d.mu.Unlock()
	if zone, ok := protocol.ZoneOf(serial); ok {
		d.zones[zone].enter(conn)
		return
	}
	if d.waiting[serial] >= maxSeatConnections {
		conn.Close(tooManyConnections())
		return
	}
	d.waiting[serial]++
	d.driver.loop.Go(func(t *task.Task) {
		seat, refusal := node.Present(t, serial)
		if d.waiting[serial]--; d.waiting[serial] == 0 {
			delete(d.waiting, serial)
		}
		switch {
		case refusal == nil:
			seat.World().(*runner).connect(seat, conn)
		case refusal.Code == hubapi.Unavailable:
			conn.Close(transport.Reason{Cause: transport.CauseFull, Text: refusal.Text})
		default:
			conn.Close(transport.Reason{Cause: transport.CauseRejected, Text: refusal.Text})
		}
	})
}

func tooManyConnections() transport.Reason {
	return transport.Reason{Cause: transport.CauseFull, Text: "too many connections show this ticket; close one first"}
}
