// Package title is what host migration asks of transport/invite, so that neither imports the other.
package title

import (
	"context"
	"errors"
)

// Scheme is that of the addresses which a hub grants.
const Scheme = "invite"

// Title is the right to an invite code: a secret, and an epoch that counts the code's hosts. Whoever has it can take the code over.
type Title struct {
	Secret string
	Epoch  uint64
}

// ErrSuperseded says that the hub has granted the code to another host, for the same epoch or a later one.
var ErrSuperseded = errors.New("aether: another host has taken over the invite code; join it as a guest")

// ErrVacant says that the epoch has gone to another host, who has since left the hub. The next one can be had.
var ErrVacant = errors.New("aether: another host took over the invite code, and has gone")

// Holder is a listener whose address a hub grants to one host at a time. The methods that take a context wait for the hub.
type Holder interface {
	Title() Title
	// Superseded reports whether another host has taken the code over.
	Superseded() bool
	// Hide makes the holder an heir's. Its own code leads to no match, so it is kept from the game, here and on those who dial it.
	Hide()
	// Show undoes Hide. The code is then the title's, even before the hub has granted that, or with a zero title the holder's own.
	Show(Title)
	// Reach asks the hub a question that changes nothing.
	Reach(context.Context) error
	// Inherit takes over another host's code, for the epoch after the title's. The holder's own code stays good beside it.
	// If the context ends first the hub may have granted the epoch, and a second call says whether.
	Inherit(context.Context, Title) error
}
