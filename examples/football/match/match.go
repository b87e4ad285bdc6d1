// Package match starts the sides of a football match that share a process: the player's own, and on a host its bots.
package match

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/nearby"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/opus"
)

const firstBot, maxBots, maxPlayers = 2, 7, 16

// Match is the local player's game, and the bots that run beside it.
type Match struct {
	*game.Game
	Voice        *voice.Chat
	bots         []*Match
	codes        *invite.Transport
	announcement *nearby.Announcement
	succession   *aether.Succession
}

func start(role aether.Role, config aether.Config, rules game.Rules) (*Match, error) {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.New(role, config)
	app.AddPlugin(net)
	m := setup(app, net, rules)
	m.codes = codesAmong(config.Transports)
	if err := app.Start(); err != nil {
		app.Close()
		return nil, err
	}
	return m, nil
}

func setup(app *aether.App, net *aether.Plugin, rules game.Rules) *Match {
	app.SetCatchUp(30) // for a slow screen
	m := &Match{Game: game.Setup(app, net, rules)}
	m.Voice = voice.New(net, voice.Config{Codec: opus.Codec{}, Pose: m.pose, Near: 20, Range: 100})
	app.AddPlugin(m.Voice)
	if !isBot(net.ClientID()) {
		m.succession = aether.Migrate(net, aether.Migration{
			Setup:     func(app *aether.App, net *aether.Plugin) { setup(app, net, rules) },
			OnInherit: m.inherit,
		})
	}
	return m
}

func isBot(id aether.ClientID) bool { return firstBot <= id && id < firstBot+maxBots }

// inherit runs on a guest's new server. The bots have gone with the old host's process.
func (m *Match) inherit() {
	m.Inherit()
	for player := range m.Net.Clients() {
		if isBot(player.ID()) {
			player.Kick("its host has left")
		}
	}
}

// pose has players speak and hear from their cars, with left and right as on the screen.
func (m *Match) pose(car ecs.Entity) (components.Transform, bool) {
	body := m.Physics.Bodies.Get(car)
	if body == nil {
		return components.Transform{}, false
	}
	return components.Transform{Position: components.Vec3{X: body.Position.X, Y: body.Position.Y}, Rotation: components.Quat{W: 1}}, true
}

// Join joins the match at config.ServerAddr.
func Join(config aether.Config) (*Match, error) {
	config.MaxClients = maxPlayers // for when it takes over
	return start(aether.RoleClient, config, game.Rules{})
}

// Host hosts a match. Its bots are ordinary clients, so that the other players get their keys as they get anyone's.
func Host(config aether.Config, rules game.Rules, bots int) (*Match, error) {
	if err := rules.Check(); err != nil {
		return nil, err
	}
	if bots < 0 || bots > maxBots {
		return nil, fmt.Errorf("-bots %d is out of range; use 0 to %d", bots, maxBots)
	}
	inside := local.New()
	config.Transports, config.MaxClients, config.ClientID = append(slices.Clip(config.Transports), inside), maxPlayers, 1
	m, err := start(aether.RoleHost, config, rules)
	if err != nil {
		return nil, err
	}
	addrs := m.Net.Addrs()
	for i := range bots {
		bot, err := Join(aether.Config{Transports: []transport.Transport{inside}, ServerAddr: addrs[len(addrs)-1], ClientID: aether.ClientID(firstBot + i), Logger: config.Logger})
		if err != nil {
			m.Close()
			return nil, err
		}
		bot.Bot(i)
		m.bots = append(m.bots, bot)
	}
	return m, nil
}

// Invites returns the addresses at which others can join a host.
func (m *Match) Invites() []string {
	addrs := m.Net.Addrs()
	return addrs[:max(len(addrs)-1, 0)]
}

// Update runs a frame of every side.
func (m *Match) Update(dt time.Duration) error {
	err := m.App.Update(dt)
	for _, bot := range m.bots {
		err = errors.Join(err, bot.Update(dt))
	}
	return err
}

// Close leaves the match, which goes on under a guest if there is one.
func (m *Match) Close() {
	if m.announcement != nil {
		_ = m.announcement.Close() // Lists drop it either way.
	}
	for _, bot := range m.bots {
		bot.Close()
	}
	m.App.Close()
}
