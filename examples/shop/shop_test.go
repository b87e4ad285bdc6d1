package shop_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/examples/shop"
	"github.com/aethernet-go/aether/transport/sim"
)

type side struct {
	*shop.Shop
	said []string
}

var badLink = sim.Link{Latency: 60 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1, Seed: 1}

func open(t *testing.T, options aethertest.Options, saves map[aether.ClientID][]byte) *aethertest.Match[*side] {
	options.Link = badLink
	return aethertest.New(t, options, func(_ *aether.App, net *aether.Plugin) *side {
		s := new(side)
		s.Shop = shop.New(net, saves, func(line string) { s.said = append(s.said, line) })
		return s
	})
}

func TestPlayerSeesTheGoodsBeforeTheReceiptAndKeepsThemOnAnotherServer(t *testing.T) {
	for _, host := range []bool{false, true} {
		saves, options := map[aether.ClientID][]byte{}, aethertest.Options{Clients: 1, Host: host}
		player := func(m *aethertest.Match[*side]) *side {
			if host {
				return m.Server.Game
			}
			return m.Clients[0].Game
		}
		m := open(t, options, saves)
		ann := player(m)
		require.NoError(t, ann.Buy("potion", 3))
		require.NoError(t, ann.Buy("sword", 1))
		require.NoError(t, ann.Buy("dragon", 1))
		m.Run(2 * time.Second)
		assert.Equal(t, []string{"+3 potion", "Paid 30, and 70 is left", "No sale: you have too little gold", "No sale: the shop has too few of those"}, ann.said)
		m.Server.App.Close()

		ann = player(open(t, options, saves))
		assert.Equal(t, &shop.Inventory{Gold: 70, Items: map[string]int{"potion": 3}}, ann.Inventory.Get(ann.Hero))
	}
}

func TestLastSwordIsSoldOnceThoughAConnectionIsLost(t *testing.T) {
	m := open(t, aethertest.Options{Clients: 2}, map[aether.ClientID][]byte{})
	ann, bob := m.Clients[0], m.Clients[1]
	require.NoError(t, ann.Game.Buy("sword", 1))
	m.Until(func() bool { return m.Server.Game.Stock.Get().Wares["sword"].Left == 0 })
	ann.Link.Cut()
	require.NoError(t, bob.Game.Buy("sword", 1))
	m.Run(5 * time.Second)
	require.Len(t, ann.Game.said, 3)
	assert.ElementsMatch(t, []string{"+1 sword", "Sold out: sword"}, ann.Game.said[:2])
	assert.Equal(t, "Paid 80, and 20 is left", ann.Game.said[2])
	assert.Equal(t, []string{"Sold out: sword", "No sale: the shop has too few of those"}, bob.Game.said)
	assert.Nil(t, bob.Game.Inventory.Get(bob.Net.Entity(ann.Net.ID(ann.Game.Hero))), "an inventory is its owner's secret")
}

func TestDamagedSaveIsNotWrittenOver(t *testing.T) {
	saves := map[aether.ClientID][]byte{1: []byte("damaged")}
	m := open(t, aethertest.Options{Clients: 1, Config: aether.Config{Logger: slog.New(slog.DiscardHandler)}}, saves)
	assert.Equal(t, aether.Disconnected, m.Clients[0].Net.State())
	assert.Equal(t, "damaged", string(saves[1]))
}
