//go:build !js

package webrtc

import (
	"context"
	"sync/atomic"

	pion "github.com/pion/webrtc/v4"

	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// peer is a pion peer connection.
type peer struct {
	connection *pion.PeerConnection
	channels   [channelCount]*pion.DataChannel
	byRelay    atomic.Bool
}

func (s *stack) newPeer(l *link) (*peer, error) {
	connection, err := s.api.NewPeerConnection(s.configuration())
	if err != nil {
		return nil, err
	}
	p := &peer{connection: connection}
	l.peer = p
	connection.OnDataChannel(func(*pion.DataChannel) {
		l.onViolation(extraChannel)
		go p.close()
	})
	connection.OnConnectionStateChange(func(state pion.PeerConnectionState) {
		if state == pion.PeerConnectionStateFailed {
			l.onEnd(conduit.Lost(noRoute))
		}
	})
	connection.SCTP().Transport().ICETransport().OnSelectedCandidatePairChange(func(pair *pion.ICECandidatePair) {
		p.byRelay.Store(pair.Local.Typ == pion.ICECandidateTypeRelay || pair.Remote.Typ == pion.ICECandidateTypeRelay)
	})
	for c := range channelCount {
		options := &pion.DataChannelInit{Negotiated: new(true), ID: new(uint16(c))}
		if c == datagramChannel {
			options.Ordered, options.MaxRetransmits = new(false), new(uint16(0))
		}
		data, err := connection.CreateDataChannel("aether", options)
		if err != nil {
			p.close()
			return nil, err
		}
		p.channels[c] = data
		data.SetBufferedAmountLowThreshold(uint64(c.sendLimit()))
		data.OnBufferedAmountLow(l.onDrained)
		data.OnOpen(l.onOpen)
		data.OnMessage(func(message pion.DataChannelMessage) { l.onMessage(c, message.Data) })
	}
	// Only this channel's end is sure to follow its last message.
	p.channels[streamChannel].OnClose(func() { l.onEnd(conduit.Lost(channelClosed)) })
	return p, nil
}

func (p *peer) gather(_ context.Context, r role) (<-chan struct{}, error) {
	var local pion.SessionDescription
	var err error
	if r == offer {
		local, err = p.connection.CreateOffer(nil)
	} else {
		local, err = p.connection.CreateAnswer(nil)
	}
	if err != nil {
		return nil, err
	}
	gathered := pion.GatheringCompletePromise(p.connection)
	return gathered, p.connection.SetLocalDescription(local)
}

func (p *peer) localSDP() string { return p.connection.LocalDescription().SDP }

func (p *peer) setRemote(_ context.Context, r role, d description) error {
	return p.connection.SetRemoteDescription(pion.SessionDescription{Type: pion.NewSDPType(string(r)), SDP: d.String()})
}

func (p *peer) send(c channel, message []byte) error { return p.channels[c].Send(message) }
func (p *peer) buffered(c channel) int               { return int(p.channels[c].BufferedAmount()) }
func (p *peer) relayed() bool                        { return p.byRelay.Load() }
func (p *peer) close()                               { _ = p.connection.Close() }
