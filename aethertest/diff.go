package aethertest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Converge steps until every client agrees with the server. After a virtual
// minute it fails the test with the first difference. The server's world must be at rest.
func (m *Match[G]) Converge() {
	m.t.Helper()
	// Views follow the world only at a snapshot.
	rate := m.Server.App.TickRate()
	m.Step(rate/cmp.Or(m.options.Config.SendRate, rate) + 1)
	if _, ok := m.until(func() bool { return m.Diff() == nil }, m.Step); !ok {
		m.t.Fatal(m.Diff())
	}
}

// Diff returns the first field on which a client's world differs from what the
// server would have it see, or nil. It passes over clients that have disconnected, closed or crashed.
func (m *Match[G]) Diff() error {
	for _, client := range m.Clients {
		if !client.playing() {
			continue
		}
		if m.awaitsHost(client) {
			return fmt.Errorf("aethertest: the server has gone, and client %d has not come to a new one", client.Net.ClientID())
		}
		if err := Diff(m.Server.Net, client.Net); err != nil && client.Suspended {
			return fmt.Errorf("%w; that client is Suspended", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Diff compares one client with its server, over any transport. Neither app may be running on another goroutine.
func Diff(server, client *aether.Plugin) error {
	player := server.Client(client.ClientID())
	if player == nil || !client.Synced() {
		return fmt.Errorf("aethertest: client %d is %s and not in sync", client.ClientID(), client.State())
	}
	err := diffValues(player.Values(ecs.Entity{}), client.Values(ecs.Entity{}))
	if err != nil {
		return fmt.Errorf("aethertest: client %d: resource %w", player.ID(), err)
	}
	for _, e := range entities(server.App().World()) {
		id := server.ID(e)
		want, twin := player.Values(e), client.Entity(id)
		switch {
		case want == nil:
		case twin.IsZero():
			return fmt.Errorf("aethertest: client %d lacks entity %s", player.ID(), id)
		case player.Explain(e).Bucket != "dormant":
			if err := diffValues(want, client.Values(twin)); err != nil {
				return fmt.Errorf("aethertest: client %d, entity %s: %w", player.ID(), id, err)
			}
		}
	}
	for _, twin := range entities(client.App().World()) {
		if id := client.ID(twin); id == 0 {
			return fmt.Errorf("aethertest: client %d has a predicted entity that the server has not confirmed", player.ID())
		} else if e := server.Entity(id); e.IsZero() || !player.Explain(e).Visible {
			return fmt.Errorf("aethertest: client %d has entity %s, which it should not", player.ID(), id)
		}
	}
	return nil
}

func diffValues(server, client []aether.Value) error {
	if slices.Equal(server, client) {
		return nil
	}
	text := func(values []aether.Value, field string) string {
		if at := slices.IndexFunc(values, func(v aether.Value) bool { return v.Field == field }); at >= 0 {
			return values[at].Text
		}
		return "absent"
	}
	for _, value := range slices.Concat(server, client) {
		if want, got := text(server, value.Field), text(client, value.Field); want != got {
			return fmt.Errorf("%s is %s on the server and %s on the client", value.Field, want, got)
		}
	}
	return nil
}
