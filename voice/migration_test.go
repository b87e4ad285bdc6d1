package voice_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/voice"
)

func TestVoicesAndTheirRulesOutliveTheHost(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 4, Host: true}, voice.Config{}, func(net *aether.Plugin, _ *game) {
		aether.Migrate(net, aether.Migration{Setup: func(app *aether.App, net *aether.Plugin) { newGame(t, app, net, voice.Config{}) }})
	})
	silenced, blocked, blocker, quiet := r.Clients[0], r.Clients[1], r.Clients[2], r.Clients[3]
	r.Server.Game.Silence(r.Player(silenced), true)
	require.NoError(t, blocker.Game.Block(id(blocked), true))
	r.talk()
	r.Server.App.Close()
	r.Sync()
	r.talk(silenced, blocked, blocker)
	assert.Equal(t, []int{1, 2}, r.heardBy(quiet), "one who has never spoken hears too")
	assert.Empty(t, r.heardBy(blocked))
	assert.Empty(t, r.heardBy(blocker))
}
