package patches

import (
	"fmt"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func TestARefusalNamesItsCause(t *testing.T) {
	type (
		flat    struct{ X float64 }
		worded  struct{ X, Y string }
		bloated struct {
			X, Y float64
			Pad  [65]bool
		}
		vast struct{ Cells [4000]uint8 }
	)
	body := func(net *aether.Plugin) { aether.Replicate[Body2](net, aether.Name("Body")) }
	for want, c := range map[string]struct {
		server aether.Config
		client func(*aether.Plugin)
	}{
		"this client is version 1, and the server takes version 2 or later": {aether.Config{OldestVersion: 2}, func(net *aether.Plugin) { newGame(nil, net) }},
		"requires the component Body, which this client lacks":              {aether.Config{OlderSchemas: true}, func(*aether.Plugin) {}},
		"lacks Body.Y":   {aether.Config{OlderSchemas: true}, func(net *aether.Plugin) { aether.Replicate[flat](net, aether.Name("Body")) }},
		"another sort":   {aether.Config{OlderSchemas: true}, func(net *aether.Plugin) { aether.Replicate[worded](net, aether.Name("Body")) }},
		"has 65 numbers": {aether.Config{OlderSchemas: true}, func(net *aether.Plugin) { aether.Replicate[bloated](net, aether.Name("Body")) }},
		"more fields than the 16384": {aether.Config{OlderSchemas: true}, func(net *aether.Plugin) {
			for i := range 5 {
				aether.Message[vast](net, aether.Unreliable, aether.Name(fmt.Sprint("Map", i)))
			}
		}},
		"where the limit is 262144": {aether.Config{OlderSchemas: true}, func(net *aether.Plugin) {
			for i := range 6 {
				aether.Message[vast](net, aether.Unreliable, aether.Name(fmt.Sprint("Map", i)))
			}
		}},
		"build both from the same registrations": {aether.Config{}, body},
	} {
		t.Run(want, func(t *testing.T) {
			c.server.Version, c.server.Logger = 3, quiet
			m := aethertest.New(t, aethertest.Options{Config: c.server}, func(app *aether.App, net *aether.Plugin) *game {
				if net.IsServer() {
					return newGame(app, net)
				}
				c.client(net)
				return nil
			})
			n := m.Join(func(c *aether.Config) { c.Version, c.OldestVersion = 1, 0 })
			m.Sync()
			assert.Equal(t, transport.CauseVersion, n.Net.Reason().Cause)
			assert.Contains(t, n.Net.Reason().Text, want)
		})
	}
}

// from gives every connection to a server the address that a function names.
type from struct {
	transport.Transport
	address func(aether.ClientID) string
}

type fromListener struct {
	transport.Listener
	address func(aether.ClientID) string
}

type fromConn struct {
	transport.Conn
	address string
}

func (f from) Listen(config transport.ListenConfig) (transport.Listener, error) {
	l, err := f.Transport.Listen(config)
	return fromListener{l, f.address}, err
}

func (l fromListener) Accept(now time.Duration) transport.Conn {
	if conn := l.Listener.Accept(now); conn != nil {
		return fromConn{conn, l.address(conn.Info().Client)}
	}
	return nil
}

func (c fromConn) Info() transport.Info {
	info := c.Conn.Info()
	info.RemoteAddr = c.address
	return info
}

func TestAServerHoldsOnlySoManySchemas(t *testing.T) {
	network, apps := local.New(), []*aether.App{}
	step := func() {
		for range 10 {
			for _, app := range apps {
				require.NoError(t, app.Update(time.Second/60))
			}
		}
	}
	// A client's ID is its address, in hundreds. Each version is a schema of its own.
	start := func(role aether.Role, id aether.ClientID, version uint64) *aether.Plugin {
		world := ecs.NewWorld()
		app, net := aether.NewApp(&world), aether.New(role, aether.Config{ClientID: id, OlderSchemas: true, Logger: quiet,
			Transports: []transport.Transport{from{network, func(id aether.ClientID) string { return fmt.Sprint("192.0.2.", id/100) }}}})
		app.AddPlugin(net)
		aether.Bytes(net, fmt.Sprint("news", version), aether.Unreliable)
		t.Cleanup(app.Close)
		apps = append(apps, app)
		step()
		return net
	}
	start(aether.RoleServer, 1, 0)
	var last *aether.Plugin
	for i := range uint64(16) {
		if i == 4 {
			assert.Contains(t, start(aether.RoleClient, 199, 99).Reason().Text, "this address has already brought 4 schemas")
		}
		last = start(aether.RoleClient, aether.ClientID(100+i/4*100+i), 1+i)
		require.True(t, last.Synced(), last.Reason())
	}
	assert.Contains(t, start(aether.RoleClient, 900, 99).Reason().Text, "already have 16 schemas")
	assert.True(t, start(aether.RoleClient, 901, 0).Synced(), "the server's own")
	assert.True(t, start(aether.RoleClient, 198, 7).Synced(), "one that it holds")
	require.NoError(t, last.Disconnect())
	step()
	assert.True(t, start(aether.RoleClient, 902, 99).Synced(), "the last player of one has left")
}

func TestABuildMustBeAbleToJoinItself(t *testing.T) {
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	app.AddPlugin(aether.NewSinglePlayer(aether.Config{OldestVersion: 2}))
	assert.ErrorContains(t, app.Start(), "raise Version")
}
