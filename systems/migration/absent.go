package migration

import (
	"maps"
	"time"

	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
)

// overdue is how long a peer may speak of other things before it is taken to have no part in migration.
const overdue = 5 * time.Second

func warnOneSided(w *world.World, text string, args ...any) {
	w.Log.WarnOnce("migrate", "aether: "+text+"; call aether.Migrate on every role", args...)
}

// Unexpected takes a note on a side whose game has not called Migrate.
func Unexpected(w *world.World) bool {
	if w.Serves {
		warnOneSided(w, "a guest has host migration and this host does not, so the match will end with it")
	} else {
		warnOneSided(w, "the host has host migration and this guest does not, so it will lose the match when the host changes")
	}
	return true
}

func (g *Guest) noticeNoWill() {
	if g.answered || g.unanswered >= overdue || !g.client.Welcomed() || g.silence >= lately {
		return
	}
	if g.unanswered += min(g.world.App.Delta(), longFrame); g.unanswered >= overdue {
		warnOneSided(g.world, "this guest has host migration and the host does not, so the match will end with the host")
	}
}

// strangers says for how long each player who has not enrolled has been heard.
type strangers map[*server.Player]time.Duration

func (h *Host) noticeStrangers() {
	maps.DeleteFunc(h.strangers, func(p *server.Player, _ time.Duration) bool { return p.Conn() == nil || h.guests[p] != nil })
	for _, p := range h.server.Players() {
		if h.guests[p] != nil || p.Conn() == nil || p.Silence() >= lately || h.strangers[p] >= overdue {
			continue
		}
		if h.strangers[p] += min(h.world.App.Delta(), longFrame); h.strangers[p] >= overdue {
			warnOneSided(h.world, "this host has host migration and a guest does not, so that guest will lose the match when the host changes", "client", p.ID)
			p.Note((&handover.Note{Kind: handover.Will, Term: h.term}).Bytes()) // so that it says so too
		}
	}
}
