package inspect

import (
	"slices"
	"time"

	"github.com/aethernet-go/aether"
)

// maxDepartures bounds the players who are remembered after they have left.
const maxDepartures = 64

// health is what the inspector adds to a connection's own figures, which stand still when nothing arrives.
type health struct {
	// Silent is the seconds since the peer was last heard, or zero if that was just now.
	Silent float64
	Rates  *rates
}

type player struct {
	ID    aether.ClientID `json:",string"`
	State string
	aether.ClientStats
	health
}

type link struct {
	State string
	// Reason says why the link is down, if it is.
	Reason string
	aether.Stats
	health
}

type departure struct {
	id    aether.ClientID
	cause aether.Cause
}

// links follows a server's players, or a client's server. It runs with no page
// open, since a page is often opened after a peer has gone quiet.
type links struct {
	slot       time.Duration
	players    map[*aether.Client]*traffic
	server     traffic
	departures []departure
}

func (l *links) sample(net *aether.Plugin, now time.Duration) {
	if now/sampleInterval == l.slot {
		return
	}
	l.slot = now / sampleInterval
	if !net.IsServer() {
		l.server.add(linkCounts(net.Stats(), now))
	}
	for client := range net.Clients() {
		if l.players[client] == nil {
			l.players[client] = new(traffic)
		}
		l.players[client].add(playerCounts(client.Stats(), now))
	}
}

func (l *links) noteLeave(client *aether.Client, reason aether.Reason) {
	delete(l.players, client)
	l.departures = append(l.departures[max(len(l.departures)+1-maxDepartures, 0):], departure{client.ID(), reason.Cause})
}

// absence says why an ID is not among the players.
func (l *links) absence(id aether.ClientID) string {
	for _, gone := range slices.Backward(l.departures) {
		if gone.id == id && gone.cause == aether.CauseLeft {
			return "has left"
		} else if gone.id == id {
			return "has left (" + gone.cause.String() + ")"
		}
	}
	return "is not in this match"
}

func (l *links) player(client *aether.Client, now time.Duration) player {
	p := player{ID: client.ID(), State: client.State().String(), ClientStats: client.Stats()}
	if client.State() == aether.Connected && !client.Ready() {
		p.State = "Loading"
	}
	if t := l.players[client]; t != nil && !client.IsHost() {
		p.health = health{t.silence(playerCounts(p.ClientStats, now)), t.rates()}
	}
	return p
}

func (l *links) link(net *aether.Plugin, now time.Duration) *link {
	k := &link{State: net.State().String(), Stats: net.Stats()}
	if reason := net.Reason(); net.State() != aether.Connected && reason.Cause != aether.CauseNone {
		k.Reason = reason.Error()
	}
	// A playback is Connected, with no transport and no server to hear.
	if net.State() == aether.Reconnecting || net.State() == aether.Connected && k.Transport != "" {
		k.health = health{l.server.silence(linkCounts(k.Stats, now)), l.server.rates()}
	}
	return k
}
