package systems

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// apply commits what has arrived: the state first, and then the messages that may name it.
func (c *Client) apply() {
	if c.Reader == nil || c.stale {
		return
	}
	c.mirrors.update()
	c.player.inbox.drain(c.handle)
	c.predictor.expire()
	c.mirrors.finish()
}

func (ms *mirrors) update() {
	revive := ms.revive
	ms.revive = nil
	for _, replica := range revive {
		if ms.Reader.Replica(replica.ID) == replica {
			ms.follow(replica)
		}
	}
	changed := ms.Reader.Changed()
	// Every mirror exists before any is written, so that one can name another from the same packet.
	for _, replica := range changed {
		ms.meet(replica)
	}
	for _, replica := range changed {
		ms.follow(replica)
	}
	ms.finish()
}

// meet gives a replica its mirror, which is a predicted spawn if it matches one.
func (ms *mirrors) meet(replica *replication.Replica) {
	if ms.byID[replica.ID] != nil {
		return
	}
	m := ms.predictor.match(replica)
	m.id, m.replica, m.born, ms.byID[replica.ID] = replica.ID, replica, replica.Since, m
	ms.bind(m)
	if resource := replica.Newest().Shape.Resource(); resource != nil {
		m.resource = ms.Replicated[resource.Index]
	}
	if m.strategy == replication.Automatic {
		m.strategy = replica.Newest().Strategy
	}
}

func (ms *mirrors) follow(replica *replication.Replica) {
	m, state := ms.byID[replica.ID], replica.Newest()
	if m == nil {
		return
	}
	was, hadAuthority := m.strategy, m.authority
	owned, authority := ms.names(state, ms.owner), ms.names(state, ms.authority)
	crowded := state.Strategy == replication.Predict && m.prediction == nil && len(ms.predictor.predicted) >= MaxPredicted
	if m.strategy = state.Strategy; authority || m.resource != nil || crowded {
		m.strategy = replication.Direct
	}
	if replica.Gone != 0 && m.strategy != replication.Interpolate {
		ms.destroy(m)
		return
	}
	changed := ms.present(m) && (m.strategy != was || m.owned != owned)
	if changed {
		m.floor, m.shown = state.Tick, 0
		ms.smoothing.hold(m.entity)
		ms.touch(m)
	}
	if m.owned = owned; m.strategy != replication.Predict {
		ms.predictor.stop(m)
	}
	// The values that authority starts from, and ends with, are the server's.
	m.authority = authority && hadAuthority
	switch m.strategy {
	case replication.Predict:
		ms.predictor.confirm(m, state)
		ms.forgetSecrets(m, state.Shape)
	case replication.Interpolate:
		if !m.moving {
			m.moving, ms.moving = true, append(ms.moving, m)
		}
		if changed {
			ms.draw(m, true)
		}
	default:
		ms.show(m, state, allParts)
	}
	if m.authority = authority; authority && !m.writes {
		m.writes, ms.writing = true, append(ms.writing, m)
	}
}

// names reports whether a built-in component whose one lane is a client ID names this client.
func (ms *mirrors) names(state *replication.State, builtin *Component) bool {
	lanes := builtin.in(&state.Row)
	return lanes != nil && netid.ClientID(lanes[0]) == ms.Dial.Client
}

// in returns the component's lanes of a row, or nil.
func (c *Component) in(row *replication.Row) []int64 {
	if part := row.Shape.Part(&c.Component); part != nil {
		return part.In(row.Lanes)
	}
	return nil
}
