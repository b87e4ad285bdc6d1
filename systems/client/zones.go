package client

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/snapshot"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/transport"
)

const (
	// maxVisits bounds the zones that a client follows besides its home.
	maxVisits = 8
	// A lost connection to one is tried again after visitPause, maxTries times in a row.
	visitPause, maxTries = 250 * time.Millisecond, 8
)

// zones is a client's part in a world of zones. One is its home, which plays its session and fills its screen. It visits
// those near by: each sends it snapshots and gets its inputs, so that any of them can be home from one tick to the next.
type zones struct {
	// home is the pass of the client's own connection, or nil outside such a world. last is the newest home that it was told of.
	home   *wire.Pass
	last   wire.Pass
	visits []*visit
	// speaker is the zone that made the messages which are being handled.
	speaker int
	// welcomedAt is the tick since which home has sent to the replicas that the screen follows.
	welcomedAt netid.Tick
	// played is the tick of the newest snapshot from a home, and aside that of the newest which this home sent as a neighbour.
	played, aside netid.Tick
	// asideFrom is the first tick of those, since a home was last heard.
	asideFrom netid.Tick
}

// visit is a connection to a zone that is not home.
type visit struct {
	pass wire.Pass
	conn transport.Conn
	// reader is nil until the zone's welcome.
	reader   *snapshot.Reader
	replicas *replica.Set
	greeted  bool
	tries    int
	retryAt  time.Duration
	// arrived is the newest input that the zone has, and sent the tick at which it was last sent any.
	arrived, sent netid.Tick
	welcomedAt    netid.Tick
}

func (v *visit) hangUp(cause transport.Cause) {
	if v.conn != nil {
		v.conn.Close(transport.Reason{Cause: cause})
	}
	v.conn, v.reader, v.greeted = nil, nil, false
}

func (z *zones) close() {
	for _, v := range z.visits {
		v.hangUp(transport.CauseLeft)
	}
	*z = zones{last: z.last}
}

// Zone returns the pass of the zone in which the client last knew its session to be, or false if it was in none.
func (c *Client) Zone() (pass wire.Pass, ok bool) {
	// Until another zone speaks as home, a hand-over may yet be lost with the zone that made it.
	if home := c.zones.home; home != nil && c.Connection.Open() {
		return *home, true
	}
	return c.zones.last, c.zones.last.Home
}

// takePass reports whether a pass was sound.
func (c *Client) takePass(rest []byte) bool {
	var pass wire.Pass
	var in bitio.Reader
	in.Reset(rest)
	if pass.Read(&in); !in.Done() {
		return false
	}
	z := &c.zones
	if pass.Home {
		z.last, z.speaker = pass, pass.Zone
	}
	at := slices.IndexFunc(z.visits, func(v *visit) bool { return v.pass.Zone == pass.Zone })
	switch {
	case z.home == nil && pass.Home || z.home != nil && z.home.Zone == pass.Zone:
		z.home = &pass
		c.Connection.setPass(&pass)
	case at < 0:
		if len(z.visits) == maxVisits {
			// The oldest is likely behind. If it is not, its pass comes again.
			z.visits[0].hangUp(transport.CauseLeft)
			z.visits = slices.Delete(z.visits, 0, 1)
		}
		z.visits = append(z.visits, &visit{pass: pass})
	case z.visits[at].pass.Addr != pass.Addr || !bytes.Equal(z.visits[at].pass.Token, pass.Token):
		z.visits[at].hangUp(transport.CauseLeft)
		*z.visits[at] = visit{pass: pass}
	}
	return true
}

// pollVisits takes what the neighbours have sent.
func (c *Client) pollVisits() {
	z := &c.zones
	for i := 0; i < len(z.visits) && c.Connection.Open(); i++ {
		c.pollVisit(z.visits[i])
	}
	z.visits = slices.DeleteFunc(z.visits, func(v *visit) bool { return v.conn == nil && v.tries >= maxTries })
	for _, v := range z.visits {
		if v.reader != nil {
			v.replicas.Changed()
			v.replicas.KeepFrom = c.Screen.replicas.KeepFrom
			v.replicas.Sweep(v.reader.Tick, func(id netid.ID) bool {
				m := c.Screen.Mirrors.ByID(id)
				return m != nil && m.Replica == v.replicas.ByID(id)
			})
		}
	}
}

func (c *Client) pollVisit(v *visit) {
	now, config := c.world.App.Now(), c.Connection.config
	if v.conn == nil {
		if now >= v.retryAt {
			dial := withPass(config.Dial, &v.pass)
			dial.ConnectTimeout = min(dial.ConnectTimeout, maxAttempt)
			v.conn, _ = transport.Dial(config.Transports, dial) // a failure is one of its tries
			v.tries, v.retryAt = v.tries+1, now+visitPause
		}
		return
	}
	link := v.conn
	state := link.Poll(now)
	if state == transport.Connected && !v.greeted {
		c.greetZone(v, nil)
	}
	for i := 0; i < maxReceives && v.conn == link && c.inbox.Fits(transport.MaxMessage); i++ {
		payload, _, ok := link.Receive()
		if !ok {
			break
		}
		if c.Connection.Received += uint64(len(payload)); len(payload) > 0 {
			c.sortVisit(v, payload)
		}
	}
	switch {
	case c.Connection.Conn == link:
		c.poll()
	case state == transport.Disconnected && v.conn == link:
		if !link.Reason().Cause.Retryable() {
			v.tries = maxTries
		}
		v.hangUp(transport.CauseLost)
	}
}

func (c *Client) greetZone(v *visit, description []byte) {
	conn := c.Connection
	hello := wire.Hello{Version: conn.config.Version, Schema: description, Hash: c.world.Types.Manifest.Hash, Secret: conn.Welcome.Secret, Intent: wire.Visit}
	v.greeted = true
	_ = v.conn.Send(transport.ReliableOrdered, hello.Write(&conn.out)) // the zone hangs up if none comes
	v.conn.Flush()
}

func (c *Client) sortVisit(v *visit, payload []byte) {
	switch kind := wire.Kind(payload[0]); {
	case kind == wire.KindWelcome && v.reader == nil:
		c.acceptVisit(v, payload)
	case v.reader == nil:
	case kind == wire.KindAside:
		c.readVisit(v, payload[1:])
	case kind == wire.KindState || kind == wire.KindStream:
		if header, _, _, ok := wire.SplitSnapshot(payload, v.reader.Tick); ok && header.Tick > c.zones.played {
			c.turn(v, header.Tick)
			c.sort(payload)
		} else {
			c.readVisit(v, payload)
		}
	case kind == wire.KindHome:
		if from, ok := wire.ParseHome(payload); ok && from > c.zones.played {
			c.turn(v, from)
		}
	case kind == wire.KindInputs:
		c.inputs.Hear(payload, v.reader.Tick)
	case kind == wire.KindOrdered || kind == wire.KindUnordered || kind == wire.KindReceipt || kind == wire.KindLoose:
		// There is one numbering, whichever zone a message comes through.
		c.sortMessage(payload)
	}
}

func (c *Client) acceptVisit(v *visit, payload []byte) {
	var welcome wire.Welcome
	switch sound := welcome.Parse(payload); {
	case sound && slices.Equal(welcome.Manifest, c.world.Types.Manifest.Question()):
		c.greetZone(v, c.world.Types.Description().Write())
	case sound && welcome.Manifest == nil:
		v.replicas, v.tries, v.arrived, v.welcomedAt = replica.NewSet(welcome.Interval), 0, 0, welcome.Tick
		v.reader = snapshot.NewReader(v.replicas, c.world.Types.Schema, welcome.Server, welcome.Tick)
	default:
		v.tries = maxTries
		v.hangUp(transport.CauseProtocol)
	}
}

func (c *Client) readVisit(v *visit, payload []byte) {
	if header, err := v.reader.Read(payload); c.sound(err) && header.InputLead != wire.NoInput {
		v.arrived = max(v.arrived, netid.Tick(max(int64(header.Tick)+int64(header.InputLead), 0)))
	}
}

// turn makes a neighbour home from a tick on, and the home a neighbour.
func (c *Client) turn(v *visit, from netid.Tick) {
	z, conn, next := &c.zones, c.Connection, *v
	if z.home == nil {
		conn.End(message.Violation("a zone has taken over a session that was in none"))
		return
	}
	*v = visit{pass: *z.home, conn: conn.Conn, reader: c.reader, replicas: c.Screen.replicas, greeted: true, arrived: c.feedback.arrived, welcomedAt: z.welcomedAt}
	if !conn.welcomed {
		v.hangUp(transport.CauseLost)
	}
	conn.dropSilent(transport.Reason{Cause: transport.CauseLost})
	conn.Conn, conn.greeted, conn.welcomed, conn.silence = next.conn, true, true, 0
	conn.setPass(&next.pass)
	conn.Channel.Resume()
	next.reader.Received, next.reader.Missed = c.reader.Received, c.reader.Missed
	z.home, z.last, z.played, z.aside, z.asideFrom = &next.pass, next.pass, from, 0, 0
	z.last.Home, z.welcomedAt = true, next.welcomedAt
	c.reader, c.feedback.arrived = next.reader, min(next.arrived, c.feedback.sent)
	// What the old home has just sent is taken first.
	c.Screen.update()
	c.Screen.turnTo(next.replicas, from)
	c.player.SetState(transport.Connected, transport.Reason{})
}

// hearHome notes whether the client's own connection sent a snapshot as its home, or as a neighbour.
func (c *Client) hearHome(tick netid.Tick, aside bool) {
	z, t := &c.zones, &c.Screen.turning
	switch {
	case !aside:
		if z.played, z.asideFrom = max(z.played, tick), 0; t.until != 0 && tick > z.aside {
			t.from, t.until = tick, 0
		}
	case tick > z.played:
		if z.aside = max(z.aside, tick); t.until == 0 || tick <= t.until {
			t.until = tick - 1
		}
		// The zone to which the session went has not spoken, and may be down.
		if z.asideFrom = cmp.Or(z.asideFrom, tick); float64(tick) > float64(z.asideFrom)+c.world.Ticks(maxSilence) {
			reason := transport.Reason{Cause: transport.CauseTimeout, Text: "the player's zone has gone silent"}
			z.asideFrom = 0
			c.Connection.hangUp(reason)
			c.Connection.lose(reason)
		}
	}
}

// sendVisits gives each neighbour the inputs that it lacks, and the acknowledgement of its snapshots.
func (c *Client) sendVisits() {
	for _, v := range c.zones.visits {
		if tick := c.world.App.Tick(); v.reader != nil && v.sent != tick {
			v.sent, v.reader.Slack = tick, c.clock.slack()
			payload := c.feedback.copy(v.reader.Ack, v.arrived, v.conn.MaxDatagram())
			if v.conn.Send(transport.Unreliable, payload) == nil {
				c.Connection.Sent += uint64(len(payload))
			}
			v.conn.Flush()
		}
	}
}
