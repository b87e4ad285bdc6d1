package tests

import (
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func start(t *testing.T, net *aether.Plugin) (*aether.App, error) {
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	t.Cleanup(app.Close)
	app.AddPlugin(net)
	return app, app.Start()
}

func TestBadVariableIsNamed(t *testing.T) {
	for name, value := range map[string]string{
		"BIND_ADDR": "4433", "SERVER_ADDR": "localhost:port", "CERT_PATH": "no-such.pem", "KEY_PATH": "no-such.pem",
		"CONNECT_TIMEOUT_SECS": "10s", "IDLE_TIMEOUT_SECS": "0", "RECONNECT_TIMEOUT_SECS": "NaN",
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("AETHER_NET_"+name, value)
			role := map[bool]aether.Role{true: aether.RoleClient}[name == "SERVER_ADDR"]
			_, err := start(t, aether.New(role, aether.Config{Transports: []transport.Transport{local.New()}}))
			assert.ErrorContains(t, err, "AETHER_NET_"+name+`="`+value)
		})
	}
}

func TestCodeWinsOverVariablesAndVariablesOverDefaults(t *testing.T) {
	t.Setenv("AETHER_NET_BIND_ADDR", " 127.0.0.1:7 ")
	for bind, want := range map[string]string{"": "127.0.0.1:7", "mine": "mine"} {
		net := aether.NewServer(aether.Config{BindAddr: bind, Transports: []transport.Transport{local.New()}})
		_, err := start(t, net)
		require.NoError(t, err)
		assert.Equal(t, "local://"+want, net.Addr())
	}
	t.Setenv("AETHER_NET_RECONNECT_TIMEOUT_SECS", "0")
	m, _, client := duo(t, slowLink)
	client.Link.Cut()
	m.Step(2)
	assert.Equal(t, aether.Disconnected, client.Net.State())
}

func TestBadConfigNamesItsField(t *testing.T) {
	for want, config := range map[string]aether.Config{
		"Config.TickRate is 129": {TickRate: 129}, "Config.Budget is 5": {Budget: 5}, "Config.MaxRewind": {MaxRewind: time.Minute},
		"IdleTimeout cannot be negative": {IdleTimeout: -1}, "go together": {CertPath: "only.pem"},
	} {
		config.Transports = []transport.Transport{local.New()}
		_, err := start(t, aether.NewServer(config))
		assert.ErrorContains(t, err, want)
	}
}

func TestMistakesInRegistrationAreAllNamed(t *testing.T) {
	type Ship struct{ Cargo map[float64]int }
	type Gun struct {
		Heat float64 `net:"stepp=1"`
	}
	net := aether.NewSinglePlayer(aether.Config{})
	aether.Replicate[Ship](net)
	aether.Replicate[Gun](net)
	aether.Replicate[Label](net, aether.Independent())
	aether.Replicate[Label](net).Locate(aether.Interest{Critical: 50, Low: 10}, func(*Label) components.Vec3 { return components.Vec3{} })
	aether.Replicate[Burning](net, aether.Name("Label"))
	aether.Message[Health](net, aether.Unreliable)
	aether.Join[Target](net)
	net.OnJoin(nil)
	_, err := start(t, net)
	for _, want := range []string{
		"Ship.Cargo: a map's keys must be integers or strings; use one of those, a slice, or implement Codec", `Gun.Heat: unknown tag option "stepp"`, "Label is not a relation",
		"Label is registered twice", "Critical <= High", "are called Label", "Health is not a component", "Target: a joining client", "a callback is nil",
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestRegistrationAfterTheStartStopsTheApp(t *testing.T) {
	net := aether.NewSinglePlayer(aether.Config{})
	assert.PanicsWithValue(t, "aether: Component.ID was called before the plugin had a world; call app.AddPlugin first", func() { aether.Replicate[Label](net).ID() })
	app, err := start(t, net)
	require.NoError(t, err)
	aether.Replicate[Position](net)
	assert.ErrorContains(t, app.Update(0), "Position was registered after the app started")
}

func TestSchemaMismatchNamesWhatDiffers(t *testing.T) {
	type Swapped struct {
		Y, X, Z float64 `net:"step=0.001"`
	}
	for want, onClient := range map[string]func(*aether.Plugin){
		`Position.Y is "float64 step=0.001" on the server and "float64 step=0.01" here`: func(net *aether.Plugin) {
			aether.Replicate[Position](net, aether.Tag("Y", "step=0.01"))
		},
		`the server has "Position" ("component"), which this client lacks`: func(*aether.Plugin) {},
		"this client has Chat (message, Unreliable), which the server lacks": func(net *aether.Plugin) {
			aether.Replicate[Position](net)
			aether.Message[Chat](net, aether.Unreliable)
		},
		"Position.Y is in another place": func(net *aether.Plugin) { aether.Replicate[Swapped](net, aether.Name("Position")) },
	} {
		m := aethertest.New(t, aethertest.Options{Clients: 1, Link: badLink, Config: aether.Config{Logger: quiet}}, func(_ *aether.App, net *aether.Plugin) bool {
			if net.IsServer() {
				aether.Replicate[Position](net)
			} else {
				onClient(net)
			}
			return true
		})
		assert.Equal(t, transport.CauseVersion, m.Clients[0].Net.Reason().Cause)
		assert.ErrorContains(t, m.Clients[0].Net.Reason(), want)
	}
}

func TestOrderOfRegistrationDoesNotMatter(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1}, func(_ *aether.App, net *aether.Plugin) *aether.Component[Position] {
		if net.IsServer() {
			defer aether.Replicate[Label](net)
		} else {
			aether.Replicate[Label](net)
		}
		return aether.Replicate[Position](net)
	})
	m.Server.Game.Get(m.Spawn(m.Server.Game.ID())).X = 3
	m.Converge()
	assert.Equal(t, 3.0, m.Clients[0].Game.Get(m.Clients[0].Entities()[0]).X)
}

func TestOversizedValuesAreRefusedOrHeld(t *testing.T) {
	type Essay struct{ Text string }
	var reported []error
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Logger: quiet}}, setup(func(_ *aether.App, net *aether.Plugin, _ *game) {
		aether.Input[Essay](net).Set(Essay{strings.Repeat("x", 300)})
		aether.Join[Essay](net).Set(Essay{strings.Repeat("x", int(net.ClientID()%1024)*10<<10)})
		net.OnError(func(err error) { reported = append(reported, err) })
	}))
	server, client := m.Server, m.Clients[0]
	m.Run(time.Second)
	require.Len(t, reported, 1)
	assert.ErrorContains(t, reported[0], "inputs take over 256 bytes")

	second := m.Join()
	m.Sync()
	assert.ErrorContains(t, second.Net.Reason(), "the limit is 16384")
	assert.ErrorContains(t, server.Net.ChangeLevel(strings.Repeat("x", 1025)), "the limit is 1024")

	e, huge := m.Spawn(), strings.Repeat("x", 512<<10+1)
	put(server, e, Label{"short"})
	m.Converge()
	put(server, e, Label{huge})
	m.Run(time.Second)
	assert.Equal(t, "short", client.Game.label.Get(m.On(client, e)).Text)
	assert.Equal(t, "Label.Text", server.Net.Clamps()[0].Field)
	assert.ErrorIs(t, server.Game.chat.Broadcast(Chat{Text: huge}), aether.ErrTooLarge)
}
