package server

import (
	"fmt"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	admission "github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/compat"
	"github.com/aethernet-go/aether/replication/snapshot"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

const (
	// maxSchemas bounds the schemas other than its own that a server's players have.
	// One address can bring only some of them, and so cannot keep other builds out.
	maxSchemas, maxSchemasPerAddress = 16, 4
)

// foreign is a schema other than the server's, with the encodings that its players share.
type foreign struct {
	*compat.Mapping
	*encodings
	description string
	players     int
	place       admission.Pass
	converter   schema.Converter
	payload     schema.Payload
}

// encodings are the updates for the clients of one schema.
type encodings struct {
	shared  *snapshot.Shared
	writers []*snapshot.Worker
	encode  func(worker int)
}

func newEncodings(e *env, workers int) *encodings {
	shared, writers := snapshot.NewShared(e.store, workers)
	return &encodings{shared, writers, func(worker int) { writers[worker].Encode() }}
}

// schemas holds each foreign schema for as long as a player has it.
type schemas struct {
	own     *compat.Description
	held    []*foreign
	places  *admission.Gate
	workers int
}

func newSchemas(workers int) schemas {
	return schemas{workers: workers, places: admission.New(admission.Limits{Pending: 1, PerAddress: maxSchemasPerAddress})}
}

func outdated(text string) transport.Reason {
	return transport.Reason{Cause: transport.CauseVersion, Text: text}
}

// ask has a client describe its schema, if the hello cannot be answered without that. It reports whether it did.
func (s *Server) ask(conn transport.Conn, hello *wire.Hello) bool {
	manifest := &s.world.Types.Manifest
	if !s.config.OlderSchemas || hello.Hash == manifest.Hash || hello.Intent == wire.Resume || hello.Version < s.config.OldestVersion {
		return false
	}
	_ = conn.Send(transport.ReliableOrdered, (&wire.Welcome{Manifest: manifest.Question()}).Write(new(bitio.Writer)))
	conn.Flush()
	return true
}

// checkBuild refuses a client whose version or schema the server does not take.
func (s *Server) checkBuild(conn transport.Conn, hello *wire.Hello) (refusal transport.Reason) {
	switch manifest := &s.world.Types.Manifest; {
	case hello.Version < s.config.OldestVersion:
		return outdated(fmt.Sprintf("this client is version %d, and the server takes version %d or later; update the game", hello.Version, s.config.OldestVersion))
	case hello.Hash != manifest.Hash && !s.config.OlderSchemas:
		_ = conn.Send(transport.ReliableOrdered, (&wire.Welcome{Manifest: manifest.Lines}).Write(new(bitio.Writer)))
		return outdated("the schemas differ; the client's error names where")
	}
	return refusal
}

// acquire returns the schema that a client has described, for one more player. It goes by the description, since a hash is only a claim.
func (ss *schemas) acquire(e *env, description []byte, address string) (*foreign, transport.Reason) {
	if at := slices.IndexFunc(ss.held, func(f *foreign) bool { return f.description == string(description) }); at >= 0 {
		ss.held[at].players++
		return ss.held[at], transport.Reason{}
	}
	if ss.own == nil {
		ss.own = e.world.Types.Description()
	}
	f := &foreign{description: string(description), players: 1}
	theirs, err := compat.Parse(description)
	if err == nil {
		f.Mapping, err = compat.Match(ss.own, theirs)
	}
	if err != nil {
		return nil, outdated(err.Error() + "; update the game")
	}
	if len(ss.held) == maxSchemas {
		return nil, outdated(fmt.Sprintf("the server's players already have %d schemas other than its own; update the game, or try again later", maxSchemas))
	}
	if f.place, err = ss.places.Enter(address); err != nil {
		return nil, outdated(fmt.Sprintf("this address has already brought %d schemas other than the server's; update the game", maxSchemasPerAddress))
	}
	f.place.Settle()
	f.encodings = newEncodings(e, ss.workers)
	f.shared.Convert(f.Mapping)
	ss.held = append(ss.held, f)
	return f, transport.Reason{}
}

func (ss *schemas) release(f *foreign) {
	if f == nil {
		return
	}
	if f.players--; f.players == 0 {
		f.place.Leave()
		ss.held = slices.DeleteFunc(ss.held, func(other *foreign) bool { return other == f })
	}
}

// build is what a client says of its own program.
type build struct {
	hash, version uint64
	// foreign is nil if its schema is the server's.
	foreign *foreign
}

// identifyBuild takes a hold on the schema of a hello that is not a resume. The player's adopt, or else a release, must follow.
func (s *Server) identifyBuild(conn transport.Conn, hello *wire.Hello) (b build, refusal transport.Reason) {
	if b = (build{hash: hello.Hash, version: hello.Version}); hello.Hash != s.world.Types.Manifest.Hash {
		b.foreign, refusal = s.schemas.acquire(s.env, hello.Schema, conn.Info().RemoteAddr)
	}
	return b, refusal
}

// adopt gives the player a build. Its client must start from an empty world.
func (p *Player) adopt(b build) {
	p.env.schemas.release(p.foreign)
	p.build = b
	var m compat.Mapping
	if p.inputs.Schema = nil; b.foreign != nil {
		m, p.inputs.Schema = *b.foreign.Mapping, &b.foreign.Inputs
	}
	p.View.Unknown, p.View.Unpredictable, p.ledger.Coarse = m.Unknown, m.Unpredictable, m.Coarse
}

// Version returns the version that the player's build gave.
func (p *Player) Version() uint64 { return p.version }
