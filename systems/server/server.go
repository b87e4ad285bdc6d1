package server

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/internal/workers"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/capture"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/predict"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// MaxHistoryBytes caps the server's log of past states. Past it the oldest go first.
const MaxHistoryBytes = 128 << 20

// Config is a server's settings, with defaults filled in.
type Config struct {
	Transports                                         []transport.Transport
	Listen                                             transport.ListenConfig
	SendRate, Budget, MaxClients, MessageRate, Workers int
	ID                                                 uint16
	Term                                               handover.Term
	Version, OldestVersion                             uint64
	OlderSchemas                                       bool
	ReconnectTimeout, InterpolationDelay, MaxRewind    time.Duration
}

// Events are the game's callbacks about players.
type Events struct {
	// Check may refuse a player by the join payload.
	Check                     func(*Player) error
	Join, Ready, Away, Resume []func(*Player)
	Leave                     []func(*Player, transport.Reason)
}

// env is what the server's parts and its players all work with.
type env struct {
	config    *Config
	events    *Events
	world     *world.World
	store     *store.Store
	scene     *interest.Scene
	capture   *capture.Capture
	smoothing *predict.Smoothing
	codec     *message.Codec
	schemas   schemas
	// zone is nil unless the server is one.
	zone Zone
	// sight is the ledger of the client whose payload is being decoded, or nil for the server's own.
	sight *ledger.Ledger
	// recall is set too while that client may still hold what an earlier host showed it.
	recall *interest.View
	// OnNote, if set, takes each payload of wire.KindHandover, and reports whether it was sound.
	OnNote func(*Player, []byte) bool
	// PerPlayer are the types of the values that go to an heir with each player.
	PerPlayer  []*schema.Type
	valueNames []string
}

// resolve gives a client's references no more than that client can see.
func (e *env) resolve(id netid.ID) world.Entity {
	if e.sight != nil && !e.sight.Sees(id) && (e.recall == nil || !e.recall.Allowed(id)) {
		return world.Entity{}
	}
	return e.world.Entity(id)
}

// interval returns the ticks between snapshots.
func (e *env) interval() int {
	if rate := e.config.SendRate; rate > 0 {
		return max(1, (e.world.App.TickRate()+rate/2)/rate)
	}
	return 1
}

// Server is the authoritative side.
type Server struct {
	// OnCapture, if set, is called with each captured tick, before any client's share is chosen.
	OnCapture func(*store.Store, *capture.Capture)
	// OnEffect, if set, is called with each effect that is played, whoever may see it.
	OnEffect func(*registry.Message, unsafe.Pointer)

	// OnPlay, if set, is called with each effect that an entity plays, encoded.
	OnPlay func(border.Effect)

	*env
	match  *player.Match
	inputs *input.Set
	// levels counts the levels so far.
	levels uint64

	door    door
	roster  roster
	host    *host // nil on a dedicated server
	sender  *sender
	effects effects
	rewind  rewind
	// bulletins are for a zone.
	bulletins bulletins

	feedback wire.Feedback
	// forgotten have died in a zone since its last send.
	forgotten []netid.ID
	// captured says that a tick has been captured and not yet sent.
	captured bool
}

// New returns the server of a world whose registration has closed. The local player has no ID on a dedicated one.
func New(config *Config, events *Events, w *world.World, local *player.Local, match *player.Match, inputs *input.Set, smoothing *predict.Smoothing) *Server {
	e, pool := &env{config: config, events: events, world: w, smoothing: smoothing}, workers.New(config.Workers)
	e.store = store.New(store.Config{Schema: w.Types.Schema, Server: config.ID, HistoryBytes: MaxHistoryBytes})
	e.store.Issue(config.ID+uint16(config.Term), 0)
	e.scene = interest.NewScene(e.store, w.Types.Ranges, w.Types.Predicts)
	e.capture = capture.New(w, e.store, e.scene, pool)
	e.codec = message.NewCodec(w, e.capture.Now, e.resolve)
	e.codec.Server, e.schemas = config.ID, newSchemas(pool.Size())
	s := &Server{env: e, match: match, inputs: inputs, levels: 1, sender: newSender(e, pool), roster: newRoster(config.Listen.MaxPerAddress),
		door: door{config: &config.Listen, log: w.Log.Logger}, effects: effects{env: e}, rewind: rewind{env: e, rows: world.NewRows(w)}}
	s.door.ask = s.ask
	if local.ID != 0 {
		s.host = newHost(e, local)
	}
	inputs.Start(e.codec, func(e world.Entity) bool { return local.ID != 0 && w.OwnerOf(e) == local.ID })
	ecs.ClockOf(w.App).Guard(func() error {
		if !s.HasGuests() {
			return nil
		}
		return errors.New("aether: the tick rate cannot change while clients are in the match; set it before they join")
	})
	return s
}

// Listen opens the server's ports.
func (s *Server) Listen() error { return s.door.open(s.config.Transports) }

// Addrs returns the address of each listener.
func (s *Server) Addrs() []string { return s.door.addrs() }

// Players lists the players in the order that they joined. A later change makes a new list.
func (s *Server) Players() []*Player { return s.roster.all }

// Player returns the player who has an ID, or nil.
func (s *Server) Player(id netid.ClientID) *Player { return s.roster.byID[id] }

// Has reports whether a player, who may be nil or gone, is one of this server's.
func (s *Server) Has(p *Player) bool { return p != nil && p.env == s.env }

// HasGuests reports whether any player is remote.
func (s *Server) HasGuests() bool {
	return slices.ContainsFunc(s.roster.all, func(p *Player) bool { return !p.IsHost() })
}

// ID returns the ID of an entity that replicates, and issues one if it is new.
func (s *Server) ID(e world.Entity) netid.ID { return s.identify(e) }

func (e *env) identify(entity world.Entity) netid.ID {
	e.world.NoticeReset()
	return e.capture.Identify(entity)
}

// Shutdown tells every client why the match is over, and frees the ports.
func (s *Server) Shutdown(text string) {
	reason := transport.Reason{Cause: transport.CauseShutdown, Text: text}
	for _, p := range s.roster.all {
		p.End(reason)
		p.hangUp()
	}
	s.door.close(reason)
}

// Close is Shutdown for an app that runs no more frames. The game hears of each leave now, and the world stays as it is.
func (s *Server) Close() {
	s.Shutdown("")
	s.world.NoticeReset()
	s.dismiss()
	if s.host != nil {
		s.host.local.Close()
	}
}

// ChangeLevel has every client drop its replicated entities and load a level.
func (s *Server) ChangeLevel(name string) error {
	if len(name) > wire.MaxLevelName {
		return fmt.Errorf("aether: the level's name has %d bytes and the limit is %d; shorten it", len(name), wire.MaxLevelName)
	}
	s.match.Level = name
	// A client may know of levels that an earlier host did not pass on.
	s.levels = max(s.levels, uint64(s.config.Term)<<32) + 1
	for _, p := range s.roster.all {
		p.load(name, s.levels)
	}
	return nil
}

// Pause stops or restarts the game's fixed systems, here and on every client.
func (s *Server) Pause(on bool) {
	if s.match.SetPaused(s.world.App, on, s.world.App.Tick()+1) {
		for _, p := range s.roster.all {
			p.tellPause(s.match)
		}
	}
}
