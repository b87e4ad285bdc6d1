package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/bench"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/tests/bot"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
)

const (
	maxClients  = 4000
	maxEntities = 1_000_000
	tickRate    = 30
	// warmUpTicks is how long the server runs before it is measured: until its history has filled.
	warmUpTicks = 2 * tickRate
	// patience bounds each wait for clients to join or leave.
	patience = 2 * time.Minute
)

// Options describe a run.
type Options struct {
	Clients int
	// Entities is how many the server moves, besides the players.
	Entities int
	Duration time.Duration
	// Churn is how many players leave, and how many join, in each second.
	Churn int
	Links workload.Links
	// Progress, if set, is called each second.
	Progress func()
}

// Check says which option is wrong, if one is.
func (o Options) Check() error {
	switch {
	case o.Clients < 1 || o.Clients > maxClients/2:
		return fmt.Errorf("--clients is %d; use 1 to %d", o.Clients, maxClients/2)
	case o.Entities < 0 || o.Entities > maxEntities:
		return fmt.Errorf("--entities is %d; use 0 to %d", o.Entities, maxEntities)
	case o.Duration < time.Second:
		return fmt.Errorf("--duration is %v; use 1s or more", o.Duration)
	case o.Churn < 0 || o.Churn > o.Clients:
		return fmt.Errorf("--churn is %d; use 0 to the number of clients", o.Churn)
	}
	return o.Links.Check()
}

// Result is one run's figures.
type Result struct {
	Clients int `json:"clients"`
	Joins   int `json:"joins"`
	// A tick's time runs from when it was due to when its packets were handed over.
	TickP50 float64 `json:"tick_p50_ms"`
	TickP99 float64 `json:"tick_p99_ms"`
	Period  float64 `json:"period_ms"`
	// SystemMillis is each system's mean time in a tick.
	SystemMillis map[string]float64 `json:"system_ms_per_tick"`
	// Heard is the fraction of the ticks from which a client got a snapshot.
	Heard float64 `json:"ticks_heard"`
	// Checked counts the states that whole clients decoded and found right.
	Checked int `json:"states_checked"`
	// HeapMB is the server's live heap at the start, the middle and the end of the timed part.
	HeapMB [3]float64 `json:"heap_mb"`
	// Goroutines are the server's before any client joined, and after all had left.
	Goroutines [2]int `json:"goroutines"`
}

type driver struct {
	requests io.Writer
	replies  *json.Decoder
	server   Status
	paths    bench.Paths
	links    workload.Links
	start    time.Time
	frames   *time.Ticker

	bots, leaving  []*bot.Bot
	checkers       []*checker
	joins, checked int
	heard          uint64
}

// Drive runs clients against a Serve at the other end of requests and replies.
func Drive(ctx context.Context, requests io.Writer, replies io.Reader, options Options) (Result, error) {
	d := &driver{requests: requests, replies: json.NewDecoder(replies), links: options.Links, start: time.Now(), frames: time.NewTicker(time.Second / (2 * tickRate))}
	defer d.frames.Stop()
	defer d.paths.Close()
	defer d.leaveAll()
	if err := d.replies.Decode(&d.server); err != nil {
		return Result{}, fmt.Errorf("the server did not start: %w", err)
	}
	d.paths = bench.Paths{Network: quic.New(quic.Config{}), Addr: d.server.Addr, QUIC: true}
	result := Result{Clients: options.Clients, Period: 1000.0 / tickRate, SystemMillis: map[string]float64{}, Goroutines: [2]int{d.server.Goroutines}}
	if err := d.fill(ctx, options.Clients); err != nil {
		return result, err
	}
	if err := d.measure(ctx, options, &result); err != nil {
		return result, err
	}
	d.leaveAll()
	status, err := d.ask(ctx, 's')
	// Connections take a moment to close, so wait for as long as the count keeps falling.
	for least, fell := status.Goroutines, time.Now(); err == nil && least > result.Goroutines[0] && time.Since(fell) < 3*time.Second; {
		if status, err = d.ask(ctx, 's'); status.Goroutines < least {
			least, fell = status.Goroutines, time.Now()
		}
	}
	result.Goroutines[1], result.Joins, result.Checked = status.Goroutines, d.joins, d.checked
	return result, err
}

// fill joins a few clients on each frame, as players would come.
func (d *driver) fill(ctx context.Context, clients int) error {
	for range min((clients+checkerShare-1)/checkerShare, clients-1) {
		addr, err := d.route()
		if err != nil {
			return err
		}
		c, err := newChecker(aether.Config{ServerAddr: addr, ClientID: aether.ClientID(d.joins), ConnectTimeout: patience}, time.Since(d.start))
		if d.checkers, clients = append(d.checkers, c), clients-1; err != nil {
			return err
		}
	}
	for len(d.bots) < clients || slices.ContainsFunc(d.bots, func(b *bot.Bot) bool { return !b.Synced || b.Tick < warmUpTicks }) {
		if time.Since(d.start) > patience {
			return errors.New("the clients had not all joined after two minutes; try fewer")
		}
		if err := errors.Join(d.join(min(2, clients-len(d.bots))), d.frame(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) measure(ctx context.Context, options Options, result *Result) error {
	var ticks []float64
	seconds, heard := int(options.Duration/time.Second), uint64(0)
	for second := 0; second <= seconds; second++ {
		if at := slices.Index([]int{0, (seconds + 1) / 2, seconds}, second); at >= 0 {
			// The collection that the heap's figure needs is no part of a tick.
			status, err := d.ask(ctx, 'g')
			if err == nil {
				_, err = d.ask(ctx, 's')
			}
			if result.HeapMB[at] = status.HeapMB; err != nil || second == seconds {
				result.HeapMB[2] = status.HeapMB
				summarize(result, ticks, float64(heard)/float64(len(d.bots)))
				return err
			}
		}
		d.heard = 0
		for start, churned := time.Now(), 0; time.Since(start) < time.Second; {
			due := int(time.Since(start).Seconds()*float64(options.Churn)+0.5) - churned
			churned += due
			due = min(due, len(d.bots))
			d.leave(due)
			if err := errors.Join(d.join(due), d.frame(ctx)); err != nil {
				return err
			}
		}
		status, err := d.ask(ctx, 's')
		if err != nil {
			return err
		}
		ticks, heard = append(ticks, status.TickMillis...), heard+d.heard
		for name, spent := range status.SystemMillis {
			result.SystemMillis[name] += spent
		}
		if options.Progress != nil {
			options.Progress()
		}
	}
	return nil
}

func summarize(result *Result, ticks []float64, heard float64) {
	if len(ticks) == 0 {
		return
	}
	slices.Sort(ticks)
	result.TickP50, result.TickP99 = ticks[len(ticks)/2], ticks[len(ticks)*99/100]
	result.Heard = heard / float64(len(ticks))
	for name := range result.SystemMillis {
		result.SystemMillis[name] /= float64(len(ticks))
	}
}

// ask keeps the clients running while it waits for the server's answer.
func (d *driver) ask(ctx context.Context, request byte) (status Status, err error) {
	answered := make(chan error, 1)
	var reply Status
	go func() {
		if _, err := d.requests.Write([]byte{request}); err != nil {
			answered <- err
			return
		}
		answered <- d.replies.Decode(&reply)
	}()
	for err == nil {
		select {
		case err := <-answered:
			if err != nil {
				return status, fmt.Errorf("the server stopped: %w", err)
			}
			return reply, nil
		default:
			err = d.frame(ctx)
		}
	}
	return status, err
}

// route counts a join, and returns the address that it goes by.
func (d *driver) route() (addr string, err error) {
	if addr = d.server.Addr; d.links == "internet" {
		_, addr, err = d.paths.Open(d.links.Of(d.joins))
	}
	d.joins++
	return addr, err
}

func (d *driver) leaveAll() {
	d.leave(len(d.bots))
	for _, c := range d.checkers {
		c.App.Close()
	}
	d.checkers = nil
}

func (d *driver) join(count int) error {
	for range count {
		addr, err := d.route()
		if err != nil {
			return err
		}
		conn, err := d.paths.Network.Dial(transport.DialConfig{Addr: addr, Client: netid.ClientID(d.joins), ConnectTimeout: patience})
		if err != nil {
			return err
		}
		d.bots = append(d.bots, bot.New(conn, d.server.Hash))
	}
	return nil
}

func (d *driver) leave(count int) {
	for _, b := range d.bots[:count] {
		b.Conn.Close(transport.Reason{Cause: transport.CauseLeft})
	}
	d.leaving, d.bots = append(d.leaving, d.bots[:count]...), d.bots[count:]
}

func (d *driver) frame(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-d.frames.C:
	}
	now := time.Since(d.start)
	d.leaving = slices.DeleteFunc(d.leaving, func(b *bot.Bot) bool { return b.Update(now) == transport.Disconnected })
	for _, c := range d.checkers {
		checked, err := c.update(now)
		if d.checked += checked; err != nil {
			return err
		}
	}
	for _, b := range d.bots {
		before := b.Ticks
		if b.SetInput([]byte{heading(b.Conn.Info().Client, b.Tick)}); b.Update(now) == transport.Disconnected {
			return fmt.Errorf("a client was disconnected: %w", b.Conn.Reason())
		}
		d.heard += b.Ticks - before
	}
	return nil
}
