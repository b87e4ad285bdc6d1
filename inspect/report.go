package inspect

import (
	"math"
	"time"

	"github.com/aethernet-go/aether"
)

// report is one answer. It shares no memory that the app still writes. page/report.js mirrors it.
type report struct {
	Role     string
	IsServer bool
	Tick     aether.Tick
	TickRate int
	Seconds  float64
	Findings []finding
	Systems  []systemTime
	Clamps   []aether.Clamp

	Entities list[entitySummary]
	Entity   *entityDetail

	// A server's part.
	Players list[player]
	Chosen  aether.ClientID `json:",string"`
	Bytes   *breakdown

	// A client's part.
	Link        *link
	Corrections []correction
	Divergences []divergence
	Writers     []writer
}

// list is a page of a longer list.
type list[T any] struct {
	First, Total int
	Items        []T
}

// pageSize bounds the players and the entities in one report.
const pageSize = 25

// pageOf returns an empty page that starts at first, or the last page if there are fewer items.
func pageOf[T any](first, total int) list[T] {
	return list[T]{First: min(first, max(total-1, 0)/pageSize*pageSize), Total: total}
}

type player struct {
	ID    aether.ClientID `json:",string"`
	State string
	aether.ClientStats
}

type link struct {
	State string
	aether.Stats
}

func (in *Inspector) report(q question) *report {
	r := &report{
		Role: in.net.Role().String(), IsServer: in.net.IsServer(), Tick: in.app.Tick(), TickRate: in.app.TickRate(),
		Seconds: in.app.Now().Seconds(), Systems: in.timer.report(), Clamps: in.net.Clamps(), Entities: in.entities(q.firstEntity),
	}
	var chosen *aether.Client
	if r.IsServer {
		if r.Players, chosen = in.players(q); chosen != nil {
			r.Chosen, r.Bytes = chosen.ID(), in.meters.read(chosen, in.app.Now())
		}
	} else {
		r.Link = &link{in.net.State().String(), in.net.Stats()}
		r.Corrections, r.Divergences = in.corrections.report()
		r.Writers = in.suspect.report()
	}
	r.Entity = in.entity(in.choose(q.entity, r, chosen), chosen)
	return r
}

// players also returns the one that was asked for, or else the first that is on the network.
func (in *Inspector) players(q question) (list[player], *aether.Client) {
	chosen, total := in.net.Client(q.player), 0
	for client := range in.net.Clients() {
		if total++; chosen == nil && !client.IsHost() {
			chosen = client
		}
	}
	players, i := pageOf[player](q.firstPlayer, total), 0
	for client := range in.net.Clients() {
		if i++; i > players.First && len(players.Items) < pageSize {
			players.Items = append(players.Items, player{client.ID(), stateOf(client), client.Stats()})
		}
	}
	return players, chosen
}

func stateOf(client *aether.Client) string {
	if client.State() == aether.Connected && !client.Ready() {
		return "Loading"
	}
	return client.State().String()
}

// finite returns a number that JSON can hold.
func finite(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return min(max(v, -math.MaxFloat64), math.MaxFloat64)
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
