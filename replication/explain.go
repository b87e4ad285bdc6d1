package replication

import "github.com/aethernet-go/aether/netid"

// Verdict says why a client does or does not see an entity.
type Verdict uint8

// The verdicts. From Far on, the client is not sent the entity.
const (
	Everywhere Verdict = iota // it has no position, or distance does not matter
	Near
	Owned
	AlwaysRelevant
	ShownByGame
	NamedInMessage
	WithGroup
	Far
	Dead
	OtherRoom
	OwnersOnly
	HiddenByGame
	GroupHidden
)

func (v Verdict) String() string {
	return [...]string{
		Everywhere:     "distance does not matter for it",
		Near:           "it is in range",
		Owned:          "the client owns it",
		AlwaysRelevant: "it is always relevant",
		ShownByGame:    "the game shows it to this client",
		NamedInMessage: "a message names it",
		WithGroup:      "it goes with a visible entity",
		Far:            "it is out of range",
		Dead:           "it was despawned",
		OtherRoom:      "it is in another room",
		OwnersOnly:     "only its owner may see it",
		HiddenByGame:   "the game hides it from this client",
		GroupHidden:    "it goes with a hidden entity",
	}[v]
}

// Sight is how one client stands to one entity.
type Sight struct {
	Verdict     Verdict
	Visible     bool
	Bucket      uint8
	Strategy    Strategy
	Distance    float64
	Accumulator float64
	Acked       netid.Tick
}

// Explain reports how the client stands to a living entity.
func (v *View) Explain(id netid.ID) Sight {
	s, slot := v.store, id.Index()
	root := s.root(slot)
	_, ofRoot := v.find(s.entities[root].id)
	sight := Sight{Distance: v.distance(root)}
	var gaps bool
	if sight.Verdict, sight.Bucket, gaps = v.judge(root, ofRoot); root != slot {
		// Anchors may have changed since the groups were made.
		sight.Verdict = v.judgeMember(slot, sight.Verdict, gaps && v.screened(slot, findRoot(s, slot)))
	}
	if handle, p := v.find(id); p != nil {
		sight.Visible, sight.Strategy, sight.Acked = true, p.strategy, p.acked
		sight.Accumulator = float64(v.details[handle].accumulator)
		if p.flags&frozen == 0 {
			sight.Bucket = p.pace
		}
	}
	return sight
}
