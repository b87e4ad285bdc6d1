package websocket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall/js"
	"time"

	"github.com/aethernet-go/aether/internal/jscall"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

const (
	// A browser cannot push back on a WebSocket, so past this the connection ends.
	maxUnread = 4 * transport.MaxQueuedBytes
	// Nor does it say when its send buffer drains, so above this Write polls.
	maxBuffered = 64 << 10
)

type mount struct{} //nolint:unused // only a server has one

// Listen fails in a browser.
func (*Transport) Listen(transport.ListenConfig) (transport.Listener, error) {
	return nil, errors.New("aether: a browser cannot listen for WebSockets; host with the webrtc transport")
}

// servedThePage reports whether this program itself came unencrypted from that
// host, in which case plain ws gives away nothing more.
func servedThePage(server address.Address) bool {
	page := js.Global().Get("location")
	return page.Truthy() && page.Get("protocol").String() == "http:" &&
		strings.EqualFold(strings.Trim(page.Get("hostname").String(), "[]"), server.Host)
}

func (*Transport) opener(server address.Address, _ transport.DialConfig) (conduit.Opener, error) {
	if !js.Global().Get("WebSocket").Truthy() {
		return nil, errors.New("aether: this JavaScript runtime has no WebSocket; run in a browser")
	}
	return func(ctx context.Context) (conduit.Link, error) {
		s, err := openSocket(server.URL())
		if err != nil {
			return conduit.Link{}, err
		}
		select {
		case <-s.opened:
			return conduit.Link{Stream: s, Close: s.close}, nil
		case <-s.ended.Done():
			err = errors.New("the browser could not open the WebSocket, or the server refused this page's origin")
		case <-ctx.Done():
			err = ctx.Err()
		}
		s.close(transport.Reason{Cause: transport.CauseLeft})
		return conduit.Link{}, err
	}, nil
}

// socket is a browser's WebSocket as a blocking stream.
type socket struct {
	value    js.Value
	handlers map[string]js.Func
	opened   chan struct{}
	arrived  chan struct{}
	ended    context.Context
	end      context.CancelCauseFunc

	mu     sync.Mutex
	unread bytes.Buffer
}

func openSocket(url string) (*socket, error) {
	s := &socket{opened: make(chan struct{}), arrived: make(chan struct{}, 1)}
	if err := jscall.Try(func() { s.value = js.Global().Get("WebSocket").New(url, transport.ALPN) }); err != nil {
		return nil, err
	}
	s.ended, s.end = context.WithCancelCause(context.Background())
	s.value.Set("binaryType", "arraybuffer")
	s.handlers = map[string]js.Func{
		"onopen":    jscall.Func(func(js.Value) { close(s.opened) }),
		"onmessage": jscall.Func(s.onMessage),
		"onclose":   jscall.Func(s.onClose),
	}
	for event, handler := range s.handlers {
		s.value.Set(event, handler)
	}
	return s, nil
}

func (s *socket) onMessage(event js.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch data := event.Get("data"); {
	case s.ended.Err() != nil:
	case data.Type() != js.TypeObject:
		s.end(transport.Reason{Cause: transport.CauseProtocol, Text: "the server sent text; check the address and path"})
	case s.unread.Len()+data.Get("byteLength").Int() > maxUnread:
		s.end(transport.Reason{Cause: transport.CauseLost, Text: "the page fell too far behind in reading"})
		s.value.Call("close")
	default:
		s.unread.Write(jscall.Append(s.unread.AvailableBuffer(), js.Global().Get("Uint8Array").New(data)))
		select {
		case s.arrived <- struct{}{}:
		default:
		}
	}
}

func (s *socket) onClose(event js.Value) {
	code := event.Get("code").Int()
	if reason, ok := conduit.FromCloseCode(uint64(code), event.Get("reason").String()); ok {
		s.end(reason)
	} else {
		s.end(fmt.Errorf("the WebSocket closed with code %d", code))
	}
}

func (s *socket) Read(p []byte) (int, error) {
	for {
		s.mu.Lock()
		n, _ := s.unread.Read(p)
		err := context.Cause(s.ended)
		s.mu.Unlock()
		if n > 0 {
			return n, nil
		} else if err != nil {
			return 0, err
		}
		select {
		case <-s.arrived:
		case <-s.ended.Done():
		}
	}
}

func (s *socket) Write(p []byte) (int, error) {
	for s.ended.Err() == nil && s.value.Get("bufferedAmount").Int() > maxBuffered {
		time.Sleep(4 * time.Millisecond)
	}
	if err := context.Cause(s.ended); err != nil {
		return 0, err
	}
	if s.value.Get("readyState").Equal(s.value.Get("OPEN")) { // Otherwise its close event is on the way.
		s.value.Call("send", jscall.Array(p))
	}
	return len(p), nil
}

func (s *socket) close(reason transport.Reason) {
	s.end(reason)
	for event, handler := range s.handlers {
		s.value.Set(event, js.Null())
		handler.Release()
	}
	s.value.Call("close", conduit.CloseCode(reason.Cause), conduit.Clip(reason.Text, maxCloseText))
}
