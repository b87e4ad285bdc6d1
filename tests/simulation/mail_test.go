package simulation

import (
	"errors"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
)

// session is what both sides know of one client's stay.
type session struct {
	net      *aether.Plugin
	game     *game
	player   *aether.Client
	up, down [2]ledger
	hidden   map[ecs.Entity]bool
	truth    map[moment][]aether.Value
	// confirmed is the newest tick that was checked of each entity.
	confirmed map[aether.NetworkID]aether.Tick
}

// ledger follows the letters of one mode in one direction.
type ledger struct {
	sent     int
	received map[int]bool
}

func (s *simulation) open(g *game, net *aether.Plugin) {
	g.session = &session{net: net, game: g, hidden: map[ecs.Entity]bool{}, truth: map[moment][]aether.Value{}, confirmed: map[aether.NetworkID]aether.Tick{}}
	g.ticket.Set(Ticket{len(s.sessions)})
	s.sessions = append(s.sessions, g.session)
}

func (s *simulation) watchMail(net *aether.Plugin, g *game) {
	if net.Role() == aether.RoleHost {
		s.open(g, net)
	}
	net.OnJoin(func(player *aether.Client) {
		s.byPlayer[player] = s.sessions[g.ticket.Of(player).Session]
		s.byPlayer[player].player = player
	})
	for mode, letters := range g.letters {
		letters.OnServer(func(from *aether.Client, letter Letter) { s.receive(&s.byPlayer[from].up[mode], mode, net, letter) })
		letters.OnClient(func(letter Letter) {
			s.receive(&g.session.down[mode], mode, net, letter)
			if !s.rules.hides && !net.IsServer() && g.session.player.State() != aether.Disconnected {
				require.Equal(s.t, letter.ID, net.ID(letter.About), "a message came without the entity that it names")
			}
		})
	}
}

func (s *simulation) receive(l *ledger, mode int, net *aether.Plugin, letter Letter) {
	require.False(s.t, l.received[letter.Number], "a reliable message came twice")
	if mode == 0 {
		require.Equal(s.t, len(l.received), letter.Number, "an ordered message came out of order")
	}
	if !letter.About.IsZero() {
		require.Equal(s.t, letter.ID, net.ID(letter.About), "a message named the wrong entity")
	}
	if l.received == nil {
		l.received = map[int]bool{}
	}
	l.received[letter.Number] = true
}

func (s *simulation) post() {
	mode := s.random.IntN(2)
	if player := s.aPlayer(); player != nil {
		l, e := &s.byPlayer[player].down[mode], s.anEntity()
		s.named[s.Server.Net.ID(e)] = true
		err := s.Server.Game.letters[mode].SendTo(player, Letter{l.sent, e, s.Server.Net.ID(e)})
		if !e.IsZero() && s.hides(player, e) {
			require.Error(s.t, err, "a message named a hidden entity")
		}
		s.count(l, err)
		return
	}
	client := pick(s, s.Clients...)
	l, e := &client.Game.session.up[mode], pick(s, append(client.Entities(), ecs.Entity{})...)
	s.count(l, client.Game.letters[mode].Send(Letter{l.sent, e, client.Net.ID(e)}))
}

func (s *simulation) count(l *ledger, err error) {
	if err == nil {
		l.sent++
	} else if !errors.Is(err, aether.ErrNotConnected) {
		require.ErrorIs(s.t, err, aether.ErrHidden)
		require.True(s.t, s.rules.hides)
	}
}

func (s *simulation) mailDelivered() bool {
	for _, stay := range s.sessions {
		if stay.game.session != stay || stay.net.State() == aether.Disconnected {
			continue
		}
		for _, l := range append(stay.up[:], stay.down[:]...) {
			if len(l.received) != l.sent {
				return false
			}
		}
	}
	return true
}
