package conduit

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/aethernet-go/aether/transport"
)

// Dial returns at once with a connection that opens a link and shakes hands in
// the background. name is the transport's, for Info and for errors.
func Dial(name string, cfg transport.DialConfig, open Opener) (transport.Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	hello, err := transport.Hello{Client: cfg.Client, Token: cfg.Token}.AppendBinary(nil)
	if err != nil {
		return nil, err
	}
	where, _, _ := strings.Cut(cfg.Addr, "#")
	advice := fmt.Sprintf("check that the server is running at %s, that it offers %s, and that no firewall blocks the port", where, name)
	c := newConn(transport.Info{Client: cfg.Client, Transport: name, RemoteAddr: where}, cfg.IdleTimeout)
	c.trusted = true
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setDeadline(cfg.ConnectTimeout, fmt.Sprintf("not connected after %v; %s", cfg.ConnectTimeout, advice))
	go func() {
		link, err := open(c.ctx)
		if err != nil {
			reason := Explain(err)
			if reason.Cause.Retryable() {
				reason.Text += "; " + advice
			}
			c.end(reason)
		} else if c.attach(link) {
			c.greet(hello)
		}
	}()
	return c, nil
}

// setDeadline ends a connection that is still not through its handshake by then.
func (c *conn) setDeadline(after time.Duration, text string) {
	c.setTimer(after, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.accepted {
			c.endLocked(transport.Reason{Cause: transport.CauseTimeout, Text: text})
		}
	})
}

func (c *conn) greet(hello []byte) {
	// Read even after a failed write: a server that has no room says so and hangs up.
	_, writeErr := c.link.Stream.Write(hello)
	stream := c.newReader()
	reply, err := transport.ReadReply(stream)
	if err == nil && reply.Status != transport.StatusOK {
		err = readRefusal(stream, reply.Status)
	}
	if err = cmp.Or(err, writeErr); err != nil {
		c.fail(err)
		return
	}
	c.mu.Lock()
	if c.state == transport.Handshaking {
		c.info.ServerTick = reply.Tick
		c.establish()
	}
	c.mu.Unlock()
	c.readStream(stream)
}

func readRefusal(stream *bufio.Reader, status transport.Status) transport.Reason {
	frames := frameReader{stream: stream}
	if kind, body, err := frames.next(); err == nil && kind == kindClose {
		return ParseReason(body)
	}
	if status == transport.StatusVersionMismatch {
		return transport.Reason{Cause: transport.CauseVersion, Text: "the server speaks another protocol version; update the older side"}
	}
	return transport.Reason{Cause: transport.CauseRejected, Text: "the server gave no reason"}
}
