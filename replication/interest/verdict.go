package interest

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
	Held // it is out of range, and stays frozen for a message
	Far
	Dead
	OtherRoom
	OpenWorld
	OwnersOnly
	HiddenByGame
	GroupHidden
	UnknownResource
)

func (v Verdict) String() string {
	return [...]string{
		Everywhere:      "distance does not matter for it",
		Near:            "it is in range",
		Owned:           "the client owns it",
		AlwaysRelevant:  "it is always relevant",
		ShownByGame:     "the game shows it to this client",
		NamedInMessage:  "a message names it",
		WithGroup:       "it goes with a visible entity",
		Held:            "a message names it",
		Far:             "it is out of range",
		Dead:            "it was despawned",
		OtherRoom:       "it is in another room",
		OpenWorld:       "it is outside the client's instance",
		OwnersOnly:      "only its owner may see it",
		HiddenByGame:    "the game hides it from this client",
		GroupHidden:     "it goes with a hidden entity",
		UnknownResource: "the client's schema lacks it",
	}[v]
}

// overridesGroup reports whether an entity's own verdict stands, whatever is decided for what it goes with.
func (v Verdict) overridesGroup() bool { return v > Far || v == Owned || v == ShownByGame }
