package migration

import (
	"fmt"
	"slices"
	"time"

	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/state"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// maxStall is how long an appointed guest may go without listening, taking a piece or giving a receipt.
const maxStall = 10 * time.Second

// Host is a server's part in a migration.
type Host struct {
	// Eligible, if set, says who may be an heir.
	Eligible func(*server.Player) bool

	config *Config
	server *server.Server
	world  *world.World
	match  *player.Match
	term   handover.Term
	// hub is nil without an invite code, and claim unless that was inherited.
	hub   title.Holder
	claim *claim

	guests map[*server.Player]*guest
	// heirs are those appointed, in order, and will is those of them who have a copy.
	heirs []*guest
	will  []handover.Heir
	// watches are on all who have lately been heirs, since one may have taken over while this host was cut off.
	watches watches
	// elders are the last host's other heirs, who stand until this one has its own.
	elders    []handover.Heir
	strangers strangers

	// estate is nil until there is an heir. serial counts the copies.
	estate   *state.Estate
	source   handover.Source
	serial   uint64
	copiedAt time.Duration
}

// guest is what a host knows of a player who takes part, for as long as one connection lasts.
type guest struct {
	*server.Player
	conn transport.Conn
	// told is false while it lacks the latest will.
	told, appointed, declined bool
	movedAt                   time.Duration
	addr                      string
	supply
}

// NewHost starts to look for heirs among a server's players.
func NewHost(config *Config, s *server.Server, w *world.World, match *player.Match) *Host {
	h := &Host{config: config, server: s, world: w, match: match, hub: holderOf(s.Listeners()), guests: map[*server.Player]*guest{}, strangers: strangers{}}
	s.OnNote = h.hear
	return h
}

// Heirs lists those who have a copy, in order.
func (h *Host) Heirs() []handover.Heir { return h.will }

func (h *Host) hear(p *server.Player, payload []byte) bool {
	n, ok := handover.Parse(payload)
	switch g := h.guests[p]; {
	case !ok:
	case n.Kind == handover.Enrol && (g == nil || g.conn != p.Conn()):
		h.guests[p] = &guest{Player: p, conn: p.Conn()}
	case g == nil || !g.appointed:
	case n.Kind == handover.Offer && g.addr == "":
		g.addr = relocate(string(n.Data), p.Info.RemoteAddr)
		g.declined = g.addr == "" || len(g.addr) > handover.MaxAddr
	case n.Kind == handover.Receipt && g.receipt(n.Serial):
		g.movedAt = h.world.App.Now()
	}
	return ok
}

// Update ends a frame.
func (h *Host) Update() {
	now := h.world.App.Now()
	if h.server.Closed() {
		h.watches.set(nil)
		h.will = nil
		return
	}
	if h.superseded(now) {
		h.stop()
		return
	}
	h.appoint(now)
	h.publish()
	h.noticeStrangers()
	if now-h.copiedAt >= beat {
		h.copiedAt = now
		h.supply(false)
	}
	for _, g := range h.heirs {
		g.flush()
	}
}

func (h *Host) superseded(now time.Duration) bool {
	if h.claim != nil {
		h.claim.pursue(now, true, 0)
	}
	if h.claim != nil && h.claim.refused || h.hub != nil && h.hub.Superseded() {
		return true
	}
	vote := handover.Note{Kind: handover.Vote, Term: h.term}
	for _, w := range h.watches {
		// Without a hub's word, an heir who went off alone must not unseat a host who still has guests.
		if w.poll(now, h.config, vote); w.hosts(vote) && (w.answer.Titled || !h.hasCompany()) {
			return true
		}
	}
	return false
}

func (h *Host) own(p *server.Player) bool {
	return p.IsHost() || h.term != 0 && p.ID == h.config.Dial.Client
}

func (h *Host) hasCompany() bool {
	return slices.ContainsFunc(h.server.Players(), func(p *server.Player) bool { return !h.own(p) && p.Conn() != nil && p.Silence() < lately })
}

func (h *Host) stop() {
	const text = "another player has taken over as host"
	for _, p := range h.server.Players() {
		if h.own(p) {
			p.End(transport.Reason{Cause: transport.CauseReplaced, Text: text})
		}
	}
	h.server.Desert(text)
	h.server.Shutdown(text)
}

// appoint replaces the heirs who have gone or fallen silent, from among the players who joined first.
func (h *Host) appoint(now time.Duration) {
	fit := func(g *guest) bool {
		return g.conn == g.Conn() && g.Stays() && !g.declined && !h.own(g.Player) && g.Silence() < lately && (h.Eligible == nil || h.Eligible(g.Player))
	}
	h.heirs = slices.DeleteFunc(h.heirs, func(g *guest) bool {
		g.declined = g.declined || now-g.movedAt > maxStall && (g.addr == "" || len(g.unreceipted) > 0)
		if fit(g) {
			return false
		}
		g.appointed, g.told, g.addr, g.supply = false, false, "", supply{}
		return true
	})
	for p, g := range h.guests {
		if g.conn != p.Conn() {
			delete(h.guests, p)
		}
	}
	for _, p := range h.server.Players() {
		// One who was just dismissed is told so first.
		if g := h.guests[p]; len(h.heirs) < h.config.Heirs && g != nil && !g.appointed && g.told && fit(g) {
			g.appointed, g.told, g.movedAt = true, false, now
			h.heirs = append(h.heirs, g)
		}
	}
}

// publish tells each guest who the heirs are.
func (h *Host) publish() {
	var will []handover.Heir
	for _, g := range h.heirs {
		if g.hasCopy {
			will = append(will, handover.Heir{ID: g.ID, Addr: g.addr})
		}
	}
	changed := !slices.Equal(will, h.will)
	if h.will = will; changed {
		h.elders = nil
		h.watch()
	}
	for _, p := range h.server.Players() {
		if g := h.guests[p]; g != nil && (changed || !g.told) {
			g.told = g.Note((&handover.Note{Kind: handover.Will, Term: h.term, Heirs: will, Appointed: g.appointed, Titled: h.title().Secret != ""}).Bytes())
		}
	}
}

func (h *Host) watch() {
	watched := slices.Clone(h.will)
	for _, w := range h.watches {
		listed := slices.ContainsFunc(watched, func(heir handover.Heir) bool { return heir.ID == w.ID })
		if !listed && len(watched) < 2*handover.MaxHeirs && h.server.Player(w.ID) != nil {
			watched = append(watched, w.Heir)
		}
	}
	h.watches.set(watched)
}

func (h *Host) title() title.Title {
	if h.claim != nil && !h.claim.granted {
		return title.Title{Secret: h.claim.title.Secret, Epoch: h.claim.title.Epoch + 1}
	}
	if h.hub != nil {
		return h.hub.Title()
	}
	return title.Title{}
}

// supply brings the copy up to date, and queues it for each heir who can take it.
func (h *Host) supply(final bool) {
	if !slices.ContainsFunc(h.heirs, func(g *guest) bool { return g.addr != "" }) {
		return
	}
	pieces := h.update()
	if size := h.source.Size(); size > handover.MaxCopy {
		h.world.Log.ReportOnce("heir", fmt.Errorf("aether: the match takes %d MiB, and an heir can be sent %d; make it smaller, or do without migration", size>>20, handover.MaxCopy>>20))
		for _, g := range h.heirs {
			g.declined = true
		}
		return
	}
	var whole [][]byte
	for _, g := range h.heirs {
		switch {
		case g.addr == "":
		case !final && g.swamped(h.source.Bytes()):
			g.inStep = false
		case g.inStep:
			g.queue(h.serial, pieces)
		default:
			if whole == nil {
				whole = cut(h.serial, h.source.Whole())
			}
			g.queue(h.serial, whole)
		}
	}
}

// update returns the pieces of what has changed.
func (h *Host) update() [][]byte {
	if h.estate == nil {
		h.estate = state.NewEstate(h.server, h.world)
	}
	right, leaver := h.title(), netid.ClientID(0)
	if h.term != 0 {
		leaver = h.config.Dial.Client
	}
	match, sessions := h.server.Bequeath(leaver)
	for i, p := range h.server.Players() {
		match.Seats[i].Votes = h.guests[p] != nil
	}
	match.Title, match.TitleEpoch = right.Secret, right.Epoch
	h.serial++
	return cut(h.serial, h.source.Update(match, sessions, h.estate.Changes))
}

func (g *guest) flush() {
	for len(g.pieces) > 0 && g.Note(g.pieces[0]) {
		g.pieces, g.movedAt = g.pieces[1:], g.World().App.Now()
	}
}

// Close hands the match over, unless the game has ended it or nobody can take it.
func (h *Host) Close() {
	h.claim.drop()
	h.watches.set(nil)
	if h.server.Closed() {
		return
	}
	h.appoint(h.world.App.Now())
	if h.publish(); len(h.will) == 0 {
		// An elder's copy ages, so after a while the match had better end.
		stays := func(elder handover.Heir) bool { p := h.server.Player(elder.ID); return p != nil && p.Stays() }
		if h.world.App.Now() < maxStall && slices.ContainsFunc(h.elders, stays) {
			h.server.Desert("the new host has stopped before it had an heir")
		}
		return
	}
	h.watches.set(nil)
	h.supply(true)
	for _, g := range h.heirs {
		g.flush()
	}
	for _, p := range h.server.Players() {
		// An heir whose connection has not taken the last copy must not think that it has it.
		if g := h.guests[p]; g != nil && !h.own(p) && len(g.pieces) == 0 {
			p.Note((&handover.Note{Kind: handover.Farewell}).Bytes())
		}
	}
	h.server.Desert("the host has left")
}
