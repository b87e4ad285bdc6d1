package webtransport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall/js"
	"time"

	"github.com/aethernet-go/aether/internal/jscall"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// maxAgeMillis is how long the browser may hold a datagram for its congestion window.
const maxAgeMillis = 100

// Listen fails in a browser.
func (*Transport) Listen(transport.ListenConfig) (transport.Listener, error) {
	return nil, errors.New("aether: a browser cannot listen for WebTransport; host with the webrtc transport")
}

func (*Transport) opener(server address.Address, _ transport.DialConfig) (conduit.Opener, error) {
	class := js.Global().Get("WebTransport")
	if !class.Truthy() {
		return nil, errors.New("aether: this browser has no WebTransport, or the page is not secure; serve it over https or from 127.0.0.1, or add the websocket transport")
	}
	options := jscall.Object{"congestionControl": "low-latency"}
	if server.Pin != nil {
		options["serverCertificateHashes"] = []any{jscall.Object{"algorithm": "sha-256", "value": jscall.Array(server.Pin)}}
	}
	return func(ctx context.Context) (conduit.Link, error) {
		s := &session{ctx: ctx, closed: make(chan struct{})}
		if err := jscall.Try(func() { s.value = class.New(server.URL(), options) }); err != nil {
			return conduit.Link{}, err
		}
		go s.watch()
		context.AfterFunc(ctx, func() { s.close(transport.Reason{Cause: transport.CauseLeft}) })
		if _, err := jscall.Await(ctx, s.value.Get("ready")); err != nil {
			return conduit.Link{}, fmt.Errorf("%w (a browser hides the cause, which may be the certificate, its #sha256= fingerprint or the server's Origins)", err)
		}
		stream, err := jscall.Await(ctx, s.value.Call("createBidirectionalStream"))
		if err == nil {
			err = jscall.Try(s.openDatagrams)
		}
		// A browser keeps a session alive on its own terms, so our own pings keep IdleTimeout.
		return conduit.Link{
			Stream: conduit.LazyPair(
				func() (*streamReader, error) { return newStreamReader(ctx, stream.Get("readable")), nil },
				func() (streamWriter, error) { return newStreamWriter(ctx, stream.Get("writable")), nil }),
			Express:   conduit.LazyPair(s.acceptUniStream, s.openUniStream),
			Datagrams: s, Close: s.close, Explain: s.explain,
		}, err
	}, nil
}

// session is a browser's WebTransport as blocking streams and datagrams.
type session struct {
	ctx                       context.Context // ends with the connection
	value                     js.Value
	datagramsIn, datagramsOut js.Value
	datagram                  []byte

	closed chan struct{}
	reason transport.Reason // the server's, once closed
}

func (s *session) acceptUniStream() (*streamReader, error) {
	next, err := jscall.Await(s.ctx, s.value.Get("incomingUnidirectionalStreams").Call("getReader").Call("read"))
	if err != nil {
		return nil, err
	}
	if next.Get("done").Bool() {
		return nil, io.EOF
	}
	return newStreamReader(s.ctx, next.Get("value")), nil
}

func (s *session) openUniStream() (streamWriter, error) {
	stream, err := jscall.Await(s.ctx, s.value.Call("createUnidirectionalStream"))
	if err != nil {
		return streamWriter{}, err
	}
	return newStreamWriter(s.ctx, stream), nil
}

func (s *session) openDatagrams() {
	datagrams := s.value.Get("datagrams")
	datagrams.Set("outgoingMaxAge", maxAgeMillis)
	// The default is so small that most of a burst would be dropped.
	for _, limit := range []string{"incomingHighWaterMark", "incomingMaxBufferedDatagrams"} {
		datagrams.Set(limit, transport.MaxQueuedDatagrams)
	}
	writable := datagrams.Get("writable")
	if !writable.Truthy() {
		writable = datagrams.Call("createWritable")
	}
	s.datagramsIn, s.datagramsOut = datagrams.Get("readable").Call("getReader"), writable.Call("getWriter")
}

func (s *session) watch() {
	defer close(s.closed)
	if info, err := jscall.Await(s.ctx, s.value.Get("closed")); err == nil && info.Truthy() && info.Get("closeCode").Truthy() {
		s.reason, _ = conduit.FromCloseCode(uint64(info.Get("closeCode").Float()), info.Get("reason").String())
	}
}

func (s *session) explain(err error) transport.Reason {
	select {
	case <-s.closed:
		if s.reason.Cause != transport.CauseNone {
			return s.reason
		}
	case <-time.After(200 * time.Millisecond):
	}
	return conduit.Explain(err)
}

func (s *session) close(reason transport.Reason) {
	// It may throw for a session that has failed already.
	_ = jscall.Try(func() {
		s.value.Call("close", jscall.Object{"closeCode": conduit.CloseCode(reason.Cause), "reason": reason.Text})
	})
}

func (s *session) ReceiveDatagram() (_ []byte, err error) {
	s.datagram, err = jscall.ReadChunk(s.ctx, s.datagramsIn, s.datagram[:0])
	return s.datagram, err
}

func (s *session) SendDatagram(b []byte) error {
	_, err := jscall.Await(s.ctx, s.datagramsOut.Call("write", jscall.Array(b)))
	return err
}

func (s *session) MaxDatagram() int { return s.value.Get("datagrams").Get("maxDatagramSize").Int() }
