package aethertest

import (
	"slices"

	"github.com/aethernet-go/aether"
)

// Crash ends a server or a client with no word to the others, who find out by its silence. An heir and the server that it has inherited crash together.
func (m *Match[G]) Crash(n *Node[G]) {
	if n.gone = true; n.heir != nil {
		m.Crash(n.heir)
	} else if n.Link != nil {
		n.Link.Abandon()
	}
}

func (n *Node[G]) playing() bool { return !n.gone && n.Net.State() != aether.Disconnected }

// serving reports whether a server still runs.
func (n *Node[G]) serving() bool {
	return !n.gone && (n.heir == nil || !n.heir.gone && n.heir.Net.Succession().Server() == n.Net)
}

// followHeir makes the newest server that still runs the match's.
func (m *Match[G]) followHeir() {
	for _, client := range m.Clients {
		if net := client.Net.Succession().Server(); net != nil && (client.serves == nil || client.serves.Net != net) {
			server := &Node[G]{World: net.App().World(), App: net.App(), Net: net, heir: client}
			server.App.OnClose(func() { server.gone = true })
			client.serves, m.servers = server, append(m.servers, server)
		}
	}
	for _, server := range slices.Backward(m.servers) {
		if !server.serving() {
			continue
		}
		// With no migration it is never written, so a test's goroutines may read it.
		if m.Server != server {
			m.Server = server
		}
		return
	}
}

// awaitsHost reports whether a client is between two hosts. It may look in sync, with the old one.
func (m *Match[G]) awaitsHost(n *Node[G]) bool {
	if n == m.Server || m.Server.heir == nil {
		return !m.Server.serving()
	}
	player := m.Player(n)
	return !m.Server.serving() || player == nil || !player.Ready() || n.Net.State() != aether.Connected
}
