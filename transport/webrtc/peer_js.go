package webrtc

import (
	"context"
	"sync"
	"syscall/js"
	"time"

	"github.com/aethernet-go/aether/internal/jscall"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// peer is the browser's RTCPeerConnection.
type peer struct {
	connection js.Value
	channels   [channelCount]js.Value
	unhook     []func()

	byRelay bool
	askedAt time.Time
}

func (s *stack) newPeer(l *link) (*peer, error) {
	p := &peer{}
	l.peer = p
	if err := jscall.Try(func() { p.connection = js.Global().Get("RTCPeerConnection").New(s.configuration) }); err != nil {
		return nil, err
	}
	p.on(p.connection, "datachannel", func(js.Value) {
		l.onViolation(extraChannel)
		p.connection.Call("close")
	})
	p.on(p.connection, "connectionstatechange", func(js.Value) {
		if p.connection.Get("connectionState").String() == "failed" {
			l.onEnd(conduit.Lost(noRoute))
		}
	})
	// A closing tab says nothing by itself, and its peers would wait out the idle timeout.
	p.on(js.Global(), "pagehide", func(js.Value) {
		p.connection.Call("close")
		l.onEnd(conduit.Lost("the page was closed"))
	})
	for c := range channelCount {
		options := jscall.Object{"negotiated": true, "id": int(c)}
		if c == datagramChannel {
			options["ordered"], options["maxRetransmits"] = false, 0
		}
		var data js.Value
		if err := jscall.Try(func() { data = p.connection.Call("createDataChannel", "aether", options) }); err != nil {
			p.close()
			return nil, err
		}
		p.channels[c] = data
		data.Set("binaryType", "arraybuffer")
		data.Set("bufferedAmountLowThreshold", c.sendLimit())
		p.on(data, "bufferedamountlow", func(js.Value) { l.onDrained() })
		p.on(data, "open", func(js.Value) { l.onOpen() })
		p.on(data, "message", func(event js.Value) { l.onMessage(c, messageBytes(event.Get("data"))) })
	}
	p.on(p.channels[streamChannel], "close", func(js.Value) { l.onEnd(conduit.Lost(channelClosed)) })
	return p, nil
}

// messageBytes copies no more than shows that a message is too long. Text counts as empty.
func messageBytes(data js.Value) []byte {
	if !data.InstanceOf(js.Global().Get("ArrayBuffer")) {
		return nil
	}
	message := make([]byte, min(data.Get("byteLength").Int(), maxMessage+1))
	js.CopyBytesToGo(message, js.Global().Get("Uint8Array").New(data))
	return message
}

func (p *peer) on(target js.Value, event string, handle func(js.Value)) {
	listener := jscall.Func(handle)
	target.Call("addEventListener", event, listener)
	p.unhook = append(p.unhook, func() {
		target.Call("removeEventListener", event, listener)
		listener.Release()
	})
}

func (p *peer) gather(ctx context.Context, _ role) (<-chan struct{}, error) {
	gathered := make(chan struct{})
	finish := sync.OnceFunc(func() { close(gathered) })
	p.on(p.connection, "icegatheringstatechange", func(js.Value) {
		if p.connection.Get("iceGatheringState").String() == "complete" {
			finish()
		}
	})
	_, err := jscall.Await(ctx, p.connection.Call("setLocalDescription"))
	return gathered, err
}

func (p *peer) localSDP() string { return p.connection.Get("localDescription").Get("sdp").String() }

func (p *peer) setRemote(ctx context.Context, r role, d description) error {
	_, err := jscall.Await(ctx, p.connection.Call("setRemoteDescription", jscall.Object{"type": string(r), "sdp": d.String()}))
	return err
}

func (p *peer) send(c channel, message []byte) error {
	return jscall.Try(func() { p.channels[c].Call("send", jscall.Array(message)) })
}

func (p *peer) buffered(c channel) int { return p.channels[c].Get("bufferedAmount").Int() }

// relayed returns what the browser last said, and asks it again once a second.
func (p *peer) relayed() bool {
	if time.Since(p.askedAt) > time.Second && p.unhook != nil {
		p.askedAt = time.Now()
		go func() {
			if report, err := jscall.Await(context.Background(), p.connection.Call("getStats")); err == nil {
				p.byRelay = usesRelay(report)
			}
		}()
	}
	return p.byRelay
}

func usesRelay(report js.Value) bool {
	isRelay := func(id js.Value) bool {
		candidate := report.Call("get", id)
		return candidate.Truthy() && candidate.Get("candidateType").String() == "relay"
	}
	entries := js.Global().Get("Array").Call("from", report.Call("values"))
	for i := range entries.Length() {
		pair := entries.Index(i)
		// Firefox marks the pair that is in use, and the others name it.
		if !pair.Get("selected").Truthy() {
			pair = report.Call("get", pair.Get("selectedCandidatePairId"))
		}
		if pair.Truthy() {
			return isRelay(pair.Get("localCandidateId")) || isRelay(pair.Get("remoteCandidateId"))
		}
	}
	return false
}

func (p *peer) close() {
	for _, unhook := range p.unhook {
		unhook()
	}
	p.unhook = nil
	p.connection.Call("close")
}
