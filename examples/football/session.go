package main

import (
	"cmp"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/football/match"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
)

// session is the match that the player is in. One that fails to start leaves the one before it running, unless it needed its port.
type session struct {
	options options
	match   *match.Match
	// notice is something that went wrong and did not stop the match.
	notice string
	// forPages is what a page that this process serves dials.
	forPages atomic.Pointer[string] //nolint:unused // A page serves none.
}

// host starts a match with bots. Only one that is for friends is open beyond this machine, unless -listen says so.
func (s *session) host(friends bool) error {
	config := aether.Config{BindAddr: cmp.Or(s.options.listen, "127.0.0.1:0"), Transports: transports(true)}
	if friends {
		config.BindAddr, config.Transports = cmp.Or(s.options.listen, "0.0.0.0:0"), s.withHub(config.Transports)
	}
	if s.options.listen != "" {
		s.close() // It holds the port.
	}
	m, err := match.Host(config, s.options.rules, s.options.bots)
	if err != nil {
		return err
	}
	s.replace(m)
	if friends {
		s.announce()
	}
	s.tellInvites()
	return nil
}

// join takes an address, or a code as it was typed.
func (s *session) join(where string) error {
	if !strings.Contains(where, ":") {
		if s.options.hub == "" {
			return errors.New("a code needs a hub; start the game with -hub URL")
		}
		where = invite.Address(where)
	}
	config := aether.Config{ServerAddr: where, Transports: s.withHub(transports(false))}
	if strings.Contains(where, "//127.0.0.1:") {
		config.BindAddr = "127.0.0.1:0" // As an heir it listens no further than its host does.
	}
	m, err := match.Join(config)
	if err == nil {
		s.replace(m)
	}
	return err
}

func (s *session) withHub(transports []transport.Transport) []transport.Transport {
	if s.options.hub == "" {
		return transports
	}
	return append(transports, invite.New(invite.Config{Hub: s.options.hub}))
}

func (s *session) replace(m *match.Match) {
	s.close()
	s.match, s.notice = m, ""
}

func (s *session) close() {
	if s.match != nil {
		s.match.Close()
		s.match = nil
	}
}
