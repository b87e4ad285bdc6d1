package bench

import (
	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

// Paths gives each client a link of its own: simulated, or under QUIC a relay that delays and drops its UDP packets.
type Paths struct {
	Network transport.Transport
	Addr    string
	QUIC    bool
	relays  []*udprelay.Relay
}

// Open returns the transport and the address for one more client.
func (p *Paths) Open(link sim.Link) (transport.Transport, string, error) {
	if !p.QUIC {
		return sim.Wrap(p.Network, link), p.Addr, nil
	}
	relay, err := udprelay.New(p.Addr, udprelay.Config{Latency: link.Latency, Jitter: link.Jitter, Loss: link.Loss, Seed: link.Seed})
	if err != nil {
		return nil, "", err
	}
	p.relays = append(p.relays, relay)
	return p.Network, relay.Addr(), nil
}

// Close stops the relays.
func (p *Paths) Close() {
	for _, relay := range p.relays {
		_ = relay.Close() // nothing is left to send
	}
}
