package inspect

import (
	"math"
	"slices"
	"time"

	"github.com/aethernet-go/aether"
)

// report is one answer. It shares no memory that the app still writes. page/report.js mirrors it.
type report struct {
	// Match changes when the figures start again, with a new process or a client's new session.
	Match    string
	Role     string
	Paused   bool
	IsServer bool
	Tick     aether.Tick
	TickRate int
	Seconds  float64
	Findings []finding
	Systems  []systemTime
	Clamps   []aether.Clamp

	// Population counts all replicated entities, and Entities lists those that match the filter.
	Population int
	Filter     string
	Entities   list[entitySummary]
	Entity     *entityDetail

	// A server's part.
	Players list[player]
	Chosen  aether.ClientID `json:",string"`
	// Absence says why the chosen player is not here, if that is so.
	Absence string
	Bytes   *breakdown

	// A client's part.
	Link        *link
	Corrections []correction
	Divergences []divergence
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

func (in *Inspector) report(q question) *report {
	now := in.app.Now()
	in.directory.refresh()
	r := &report{
		Match: in.match, Role: in.net.Role().String(), Paused: in.net.Paused(), IsServer: in.net.IsServer(),
		Tick: in.app.Tick(), TickRate: in.app.TickRate(), Seconds: now.Seconds(), Systems: in.timer.report(), Clamps: in.net.Clamps(),
		Population: len(in.directory.rows), Filter: q.filter, Entities: in.directory.page(q.filter, q.firstEntity),
	}
	chosen := in.chosenPlayer(q.player)
	switch {
	case !r.IsServer:
		r.Link = in.links.link(in.net, now)
		r.Corrections, r.Divergences = in.corrections.report()
	case chosen != nil:
		r.Chosen, r.Bytes = chosen.ID(), in.meters.read(chosen, now)
	case q.player != 0:
		r.Chosen, r.Absence = q.player, in.links.absence(q.player)
	}
	r.Players, r.Entity = in.players(q.firstPlayer), in.entity(in.choose(q.entity, chosen), chosen)
	return r
}

// chosenPlayer returns the one that was asked for and never another. Unasked, it is the first that is on the network.
func (in *Inspector) chosenPlayer(id aether.ClientID) *aether.Client {
	if id != 0 {
		return in.net.Client(id)
	}
	for client := range in.net.Clients() {
		if !client.IsHost() {
			return client
		}
	}
	return nil
}

func (in *Inspector) players(first int) list[player] {
	all := slices.Collect(in.net.Clients())
	players := pageOf[player](first, len(all))
	for _, client := range all[players.First:min(len(all), players.First+pageSize)] {
		players.Items = append(players.Items, in.links.player(client, in.app.Now()))
	}
	return players
}

// finite returns a number that JSON can hold.
func finite(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return min(max(v, -math.MaxFloat64), math.MaxFloat64)
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
