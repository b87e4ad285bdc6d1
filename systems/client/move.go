package client

import (
	"bytes"
	"errors"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/snapshot"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/transport"
)

// moving is how a client's session is on its way to another server.
type moving uint8

const (
	staying moving = iota
	// following goes on with the reliable messages, in whichever zone has the session. returning starts them afresh.
	following
	returning
)

// FollowZone has a client that is Reconnecting try the zone whose pass it is given, with a fresh window of time.
func (c *Connection) FollowZone(addr string, token []byte) error {
	dial := c.config.Dial
	if !c.zoned || c.player.State() != transport.Reconnecting || addr == "" || addr == dial.Addr && bytes.Equal(token, dial.Token) {
		return errors.New("aether: the client has not lost its zone, or the zone has not moved; wait, or call Connect")
	}
	c.config.Dial.Token = slices.Clone(token)
	if err := c.Reconnect(addr); err != nil {
		c.config.Dial = dial
		return err
	}
	c.lostAt, c.backoff = c.world.App.Now(), firstBackoff
	return nil
}

func (c *Connection) startAfresh() {
	c.moving, c.Channel = returning, session.Channel{}
	c.player.LoseMessages()
}

// arrive follows the welcome of a server that the client has moved to.
func (c *Client) arrive(welcome *wire.Welcome) {
	conn, set := c.Connection, replica.NewSet(welcome.Interval)
	if welcome.Tick < c.Screen.Interpolator.Heard {
		c.Screen.Clear(true)
		c.Screen.Interpolator.Heard, c.Screen.Interpolator.Complete, c.Screen.Interpolator.Missed = 0, 0, 0
	}
	c.zones.close()
	c.zones.welcomedAt = welcome.Tick
	c.Screen.turnTo(set, 0)
	c.Screen.turning.stale = true
	c.Codec.Server, c.reader = welcome.Server, snapshot.NewReader(set, c.world.Types.Schema, welcome.Server, welcome.Tick)
	c.pieces, c.feedback, c.keepsLevel = nil, feedback{}, conn.moving == returning
	if conn.moving == returning {
		c.match.SetPaused(c.world.App, false, welcome.Tick)
	}
	conn.moving = staying
	conn.Channel.Resume()
}

// keepLevel reports whether a level is the one that a client which has moved is in already.
func (c *Client) keepLevel(serial uint64, name string) bool {
	keep := c.keepsLevel && name == c.match.Level && c.player.Level() != 0
	if c.keepsLevel = false; keep {
		c.player.Rejoin(serial)
	}
	return keep
}

// turning is what a screen knows of its change from one server's replicas to another's.
type turning struct {
	// active says that some mirrors may still stand on the replicas of before, and told that the server has sent all that it shows.
	active, told bool
	// stale says that those mirrors may lack changes which a message must follow.
	stale bool
	// Only states from one tick until another, or with zero for ever, judge a prediction. A zone that is not home has just a copy.
	from, until netid.Tick
	// syncedAt is when the server had sent every entity as of from or later, or zero.
	syncedAt netid.Tick
}

// turnTicks is how long an entity that the new server lacks is kept, since news of it may still be crossing between the two.
const turnTicks = 16

// copyLag is how many ticks a ghost is taken to be behind its entity, besides two sends.
const copyLag = 2

func (t *turning) judges(tick netid.Tick) bool {
	return (tick >= t.from || !t.active) && (t.until == 0 || tick <= t.until)
}

// turnTo has the screen follow other replicas. Each entity goes on with the one that has its ID.
func (s *Screen) turnTo(set *replica.Set, from netid.Tick) {
	old := s.replicas
	s.replicas, set.KeepFrom, s.turning = set, old.KeepFrom, turning{active: true, from: from, stale: s.turning.active && s.turning.stale}
	for _, m := range s.Mirrors.All() {
		if m.Resource != nil {
			m.Shown = 0 // the other server's stands, however old
		}
	}
	set.NoticeAll(func(r *replica.Replica) bool {
		before := old.ByID(r.ID)
		return s.Mirrors.ByID(r.ID) != nil || r.Gone == 0 && (before == nil || before.Gone == 0 || before.Gone < r.Newest().Tick)
	})
}

// bind has a mirror stand for a replica. One that changes servers is drawn on from the same time.
func (s *Screen) bind(m *apply.Mirror, r *replica.Replica) {
	old, born := m.Replica, m.Born
	if old != nil {
		old.Watched = false // the mirror may come back to it, and be drawn no more
	}
	s.Mirrors.Bind(m, r)
	if !s.turning.active || old == nil || old.Gone != 0 {
		return
	}
	if s.predictsLocally(m) {
		// The old zone's ghost may have confirmed a later tick than this state's, and one that rests is not sent again.
		s.Predictor.Unconfirm(m)
	}
	if m.Trusted = s.turning.from; r.States[0].Tick <= m.Shown {
		m.Born, r.Delay = born, old.Delay
	}
	// Before the turn, one zone had a copy that was behind the other's. What has been shown must not be taken back.
	if shown := old.Shown(m.Shown); m.Shown != 0 && !r.Shown(m.Shown).Alike(shown) {
		floor, lag := s.turning.from, netid.Tick(copyLag+2*s.replicas.Interval())
		if at := slices.IndexFunc(r.States, func(state *replica.State) bool {
			return state.Tick >= m.Shown+lag || state.Tick > m.Shown && state.Alike(shown)
		}); at >= 0 {
			floor = min(floor, r.States[at].Tick)
		}
		m.Floor = max(m.Floor, floor)
	}
}

// behind reports whether a mirror that shows its newest state must wait for the new zone to catch up with that.
func (s *Screen) behind(m *apply.Mirror, r *replica.Replica) bool {
	old, state := m.Replica, r.Newest()
	return s.turning.active && old != nil && m.Resource == nil && r.Gone == 0 && state.Tick < s.turning.from &&
		(state.Strategy == wire.Predict && s.Predictor.Predicts(m) || (m.Strategy != wire.Interpolate || state.Strategy != wire.Interpolate) && !state.Alike(old.Newest()))
}

// lags reports whether some entity on the screen may lack changes which a message must follow.
func (s *Screen) lags() bool {
	return s.turning.active && (s.turning.stale || slices.ContainsFunc(s.Mirrors.All(), func(m *apply.Mirror) bool {
		return m.Replica != nil && m.Resource == nil && s.replicas.ByID(m.ID) != m.Replica
	}))
}

// endTurn despawns what the new server does not show, once that is certain.
func (s *Screen) endTurn() {
	t := &s.turning
	if !t.told || s.Interpolator.Heard < t.from+turnTicks {
		return
	}
	t.active, t.told = false, false
	for _, m := range s.Mirrors.All() {
		switch r := s.replicas.ByID(m.ID); {
		case m.Replica == nil || r == m.Replica && (!m.Copied || t.until != 0) || m.Gone:
		case r != nil && r.Gone == 0:
			// It rests, so its last state stands, though it is from before the turn.
			s.bind(m, r)
			s.Predictor.Unconfirm(m)
			s.follow(m)
		default:
			s.Predictor.Destroy(m)
		}
	}
	// What the old server had stopped showing, this one may show after all.
	s.replicas.NoticeAll(func(r *replica.Replica) bool { return r.Gone == 0 && s.Mirrors.ByID(r.ID) == nil })
	s.finish()
}

// synced follows the server's word, given at a tick, that the client has all that is in view.
func (c *Client) synced(tick netid.Tick) {
	t := &c.Screen.turning
	if home := c.zones.home; home != nil && home.Zone != c.zones.speaker || c.Connection.zoned && tick < c.zones.welcomedAt {
		return // it is about the states of another zone or connection, and this one's will follow
	}
	if t.told, t.syncedAt = t.active, tick; !t.active && c.zones.home == nil || !c.player.Synced() {
		c.Screen.complete()
		c.player.BecomeSynced()
	}
}

func (c *Connection) setPass(pass *wire.Pass) {
	c.config.Dial, c.zoned = withPass(c.config.Dial, pass), true
}

func withPass(config transport.DialConfig, pass *wire.Pass) transport.DialConfig {
	config.Addr, config.Token = pass.Addr, pass.Token
	return config
}
