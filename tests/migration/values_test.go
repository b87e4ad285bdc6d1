//go:build !js

package migration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport/local"
)

func TestPerPlayerValuesGoToEachNewHost(t *testing.T) {
	type Purse struct {
		Coins float64
		Pack
	}
	purses, ranks := map[*side]*aether.PlayerValues[Purse]{}, map[*side]*aether.PlayerValues[Counter]{}
	tb := &table{t: t, network: local.New()}
	tb.extend = func(s *side) {
		// The first host has a value that its heirs define otherwise.
		if purses[s] = aether.PerPlayer[Purse](s.net); len(tb.sides) > 0 {
			ranks[s] = aether.PerPlayer[Counter](s.net, aether.Name("rank"))
			return
		}
		cards := aether.PerPlayer[Card](s.net, aether.Name("rank"))
		s.net.OnJoin(func(c *aether.Client) { require.NoError(t, cards.Set(c, Card{"king"})) })
	}
	host := tb.addLocal(aether.RoleHost, "")
	for range 3 {
		tb.until("it has joined", tb.addLocal(aether.RoleClient, "match").net.Synced)
	}
	tb.run(time.Second)
	purse := func(server *side) Purse {
		return Purse{1.25, Pack{[]Point{{server.pawnOf(4)}}, map[string]int{"arrow": 7}}}
	}
	require.NoError(t, purses[host].Set(host.net.Client(4), purse(host)))
	host.quit()
	for _, heir := range tb.sides[1:3] {
		tb.goesOn(heir, tb.living()...)
		server := heir.inherits
		assert.Equal(t, purse(server), purses[server].Of(server.net.Client(4)))
		assert.Zero(t, purses[server].Of(server.net.Client(3)).Coins)
		assert.Zero(t, ranks[server].Of(server.net.Client(4)))
		tb.run(2 * time.Second)
		heir.dead = true
	}
}
