package lobby

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/internal/hubapi"
)

// A failure that may pass is tried again after firstPause, and then after twice as long each time.
const firstPause, maxPause = 100 * time.Millisecond, time.Second

// Config holds a lobby's settings.
type Config struct {
	// Hub is the hub's URL, or AETHER_HUB_URL. In a browser it may be a path on the page's own server.
	Hub string
	// Token is what the hub's authenticator is shown.
	Token []byte
	// Version is that of cluster.Config on the servers that this build can play on.
	Version string
	// Timeout is how long Join tries again after failures that may pass: 10 s.
	Timeout time.Duration
	// ReturnTimeout is the same for a player who is transferred, or whose room has lost its node: 60 s.
	ReturnTimeout time.Duration
}

// Lobby is a plugin that takes a client to its rooms. Use it on the app's goroutine, where its callbacks run too.
type Lobby struct {
	net     *aether.Plugin
	config  Config
	hub     *caller
	key     string
	onJoin  []func(Room)
	onError []func(error)

	// seat is that of the room that the player is in, and search is for the next. Either may be nil.
	seat   *hubapi.Answer
	search *search
	lists  []list
}

// search is the way to one room, over as many tries as it takes.
type search struct {
	call hubapi.Call
	// cause is what ended the last room, if nobody asked for another.
	cause error
	// zoned says that the player waits for the home zone, with the world kept.
	zoned bool
	// left is the time in which to try again, and wait that until the next try.
	left, wait, pause time.Duration
	// pending is the hub's coming answer, and seat the one that is being connected to.
	pending <-chan hubapi.Answer
	seat    *hubapi.Answer
}

type list struct {
	pending <-chan hubapi.Answer
	done    func([]Room, error)
}

// New returns the lobby of a client whose Config has ManualConnect. Add it to the same app with App.AddPlugin.
func New(net *aether.Plugin, config Config) *Lobby {
	config.Token = slices.Clone(config.Token)
	config.Timeout, config.ReturnTimeout = cmp.Or(config.Timeout, 10*time.Second), cmp.Or(config.ReturnTimeout, time.Minute)
	return &Lobby{net: net, config: config, hub: newCaller(config.Hub), key: rand.Text()}
}

// Build is called by App.AddPlugin.
func (l *Lobby) Build(app *aether.App) error {
	switch {
	case l.net == nil || l.net.App() != app || l.net.IsServer():
		return errors.New("aether: a lobby needs a client's plugin in the same app; pass that to app.AddPlugin first")
	case l.config.Timeout < 0 || l.config.ReturnTimeout < 0:
		return errors.New("aether: the timeouts of lobby.Config cannot be negative; use zero for the default")
	}
	if err := l.hub.check(l.config.Token); err != nil {
		return err
	}
	app.OnStart(func() error {
		if l.net.State() != aether.Disconnected {
			return errors.New("aether: the client connects by itself, and so cannot use a lobby; set Config.ManualConnect")
		}
		return nil
	})
	// With a listener the plugin does not warn of each disconnect, most of which are now steps on a way.
	l.net.OnState(func(aether.State, aether.Reason) {})
	app.OnClose(l.hub.cancel)
	app.AddFunc(aether.EarlyUpdate, func(*ecs.World) { l.update(app.Delta()) }, aether.Named("aether.lobby"))
	return nil
}

// Join starts to look for a room, in place of any earlier search. It ends in OnJoin or OnError.
// A player who is in a room stays there until a seat is found.
func (l *Lobby) Join(request Request) {
	l.search = &search{call: hubapi.Call{Request: plain(request)}, left: l.config.Timeout}
}

// Leave ends any search, and leaves the room.
func (l *Lobby) Leave() {
	l.search, l.seat = nil, nil
	_ = l.net.Disconnect() // a client that has not started is in no room
}

// List asks for up to 100 public rooms of the request's Kind that have its Properties, those with a seat first.
func (l *Lobby) List(request Request, done func([]Room, error)) {
	if done != nil {
		l.lists = append(l.lists, list{l.ask("rooms", hubapi.Call{Request: plain(request)}), done})
	}
}

// Room returns the room that the player is in, as it was on joining, or false.
func (l *Lobby) Room() (Room, bool) {
	if l.seat == nil {
		return Room{}, false
	}
	room := Room(l.seat.Room)
	room.Properties = maps.Clone(room.Properties)
	return room, true
}

// Joining reports whether the player is on the way to a room. A disconnect is then only a step on that way.
func (l *Lobby) Joining() bool {
	return l.search != nil || l.seat != nil && l.net.State() == aether.Disconnected && l.sequel() != nil
}

// OnJoin calls f each time that the player has entered a room: after Join, after a transfer, and when a room has moved.
func (l *Lobby) OnJoin(f func(Room)) {
	if f != nil {
		l.onJoin = append(l.onJoin, f)
	}
}

// OnError calls f when a search has been given up. With no such callback, that is logged.
func (l *Lobby) OnError(f func(error)) {
	if f != nil {
		l.onError = append(l.onError, f)
	}
}

// SetToken replaces the token for later calls to the hub, which a transfer or a crash may bring at any time.
func (l *Lobby) SetToken(token []byte) { l.config.Token = slices.Clone(token) }

func plain(r Request) hubapi.Request {
	r.Properties, r.Party = maps.Clone(r.Properties), slices.Clone(r.Party)
	return hubapi.Request(r)
}

func (l *Lobby) ask(action string, call hubapi.Call) <-chan hubapi.Answer {
	call.Client, call.Token, call.Version, call.Key = l.net.ClientID(), l.config.Token, l.config.Version, l.key
	return l.hub.start(action, call)
}

func (l *Lobby) update(elapsed time.Duration) {
	for i := 0; i < len(l.lists); i++ {
		if waiting := l.lists[i]; len(waiting.pending) > 0 {
			l.lists = slices.Delete(l.lists, i, i+1)
			i--
			waiting.done(listed(<-waiting.pending))
		}
	}
	state := l.net.State()
	if l.search != nil && l.search.call.From != "" && state != aether.Reconnecting {
		l.search = nil
	}
	switch {
	case l.search != nil || l.seat == nil:
	case state == aether.Disconnected:
		l.search, l.seat = l.sequel(), nil
		if reason := l.net.Reason(); l.search == nil && reason.Cause != aether.CauseLeft {
			l.net.Logger().Info("aether: disconnected", "reason", reason.Error())
		}
	case state == aether.Reconnecting && l.seat.Room.Lasting:
		// The plugin keeps trying the old node, while the hub is asked whether there is a new one.
		l.search = &search{call: hubapi.Call{Auto: true, From: l.seat.Run}, wait: maxPause}
		if zone := l.zone(); zone != "" {
			// The player may have joined by another zone, so only the address tells whether this one has moved.
			l.search.call.Room, l.search.call.From, l.search.wait, l.search.zoned = zone, zone, firstPause, true
		}
	}
	if l.search != nil {
		// A long frame, as of a hidden tab, must not use up the tries.
		l.pursue(l.search, min(elapsed, maxPause))
	}
}

// zone returns the ID of the room that is the player's home zone, if the player is in a world of zones.
func (l *Lobby) zone() string {
	if number, ok := l.net.HomeZone(); ok && l.seat != nil {
		return hubapi.ZoneRoom(l.seat.Room.Kind, number)
	}
	return ""
}

// follow takes the player to where the home zone has started again.
func (l *Lobby) follow(s *search, a *hubapi.Answer) {
	if err := l.net.FollowZone(a.Addr, a.Ticket); err != nil {
		l.fail(s, err, true)
		return
	}
	l.search, l.seat = &search{call: s.call, zoned: true, wait: 2 * maxPause}, a
}

func listed(a hubapi.Answer) ([]Room, error) {
	if a.Error != nil {
		return nil, fmt.Errorf("aether: %w", a.Error)
	}
	rooms := make([]Room, len(a.Rooms))
	for i, room := range a.Rooms {
		rooms[i] = Room(room)
	}
	return rooms, nil
}

// sequel returns the search that follows the end of a session, or nil if the player is simply out.
func (l *Lobby) sequel() *search {
	reason, s := l.net.Reason(), &search{call: hubapi.Call{Auto: true}, left: l.config.ReturnTimeout}
	room, moving := strings.CutPrefix(reason.Text, hubapi.Moving)
	switch cause := reason.Cause; {
	case moving && (cause == aether.CauseKicked || cause == aether.CauseShutdown):
		s.call.Room = room
	// The last two are what a resume meets at a node that has started again.
	case cause.Retryable() || cause == aether.CauseFull || cause == aether.CauseRejected || cause == aether.CauseUntrusted:
		s.cause, s.call.Room = reason, l.zone()
	default:
		return nil
	}
	return s
}

func (l *Lobby) pursue(s *search, elapsed time.Duration) {
	s.left, s.wait = s.left-elapsed, s.wait-elapsed
	switch {
	case s.seat != nil:
		l.arrive(s)
	case s.pending == nil && s.wait <= 0:
		s.pending = l.ask("join", s.call)
	case len(s.pending) > 0:
		a := <-s.pending
		if s.pending = nil; a.Error != nil {
			l.fail(s, a.Error, a.Error.Code == hubapi.Unavailable)
			return
		}
		if s.zoned {
			l.follow(s, &a)
			return
		}
		if s.call.From != "" {
			s.call.From, s.left = "", l.config.ReturnTimeout
		}
		if s.call.Create || s.call.Private || len(s.call.Party) > 0 {
			s.call.Request = hubapi.Request{Room: a.Room.ID} // another try must not make another room
		}
		seat := l.seat
		l.seat, s.seat = nil, &a
		if err := errors.Join(l.net.SetToken(a.Ticket), l.net.Connect(a.Addr)); err != nil {
			if l.seat = seat; seat != nil {
				_ = l.net.SetToken(seat.Ticket) // it was taken before
			}
			l.fail(s, err, false)
		}
	}
}

func (l *Lobby) arrive(s *search) {
	switch reason := l.net.Reason(); l.net.State() {
	case aether.Connected, aether.Reconnecting:
		l.search, l.seat = nil, s.seat
		room, _ := l.Room()
		for _, f := range l.onJoin {
			f(room)
		}
	case aether.Disconnected:
		s.seat = nil
		cause := reason.Cause
		switch {
		case cause == aether.CauseLeft:
			l.search = nil
		case cause == aether.CauseKicked && strings.HasPrefix(reason.Text, hubapi.Moving): // sent on from the room's OnJoin
			l.search = l.sequel()
		case cause.Retryable() || cause == aether.CauseFull || cause == aether.CauseShutdown || reason.Text == hubapi.NoSeat:
			l.fail(s, fmt.Errorf("the room is %w: %w", ErrUnavailable, reason), true)
		default:
			l.fail(s, reason, false)
		}
	}
}

func (l *Lobby) fail(s *search, err error, mayPass bool) {
	if l.search != s {
		return
	}
	if s.call.From != "" || mayPass && s.left > 0 {
		s.pause = min(max(2*s.pause, firstPause), maxPause)
		// The client's ID spreads the tries of players who all lost the same node.
		s.wait = s.pause + s.pause*time.Duration(l.net.ClientID()%16)/64
		return
	}
	l.search = nil
	if s.cause != nil {
		err = fmt.Errorf("the room was lost (%w), and %w", s.cause, err)
	}
	err = fmt.Errorf("aether: %w", err)
	if len(l.onError) == 0 {
		l.net.Logger().Warn("aether: no room was joined", "error", err)
	}
	for _, f := range l.onError {
		f(err)
	}
}
