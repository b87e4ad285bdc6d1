package conduit

import (
	"bufio"
	"context"
	"errors"
	"io"
	"runtime/debug"

	"github.com/aethernet-go/aether/transport"
)

// Authenticate runs the authenticator of a config that has its defaults, and
// returns why it refused. One that panics refuses. One that returns a
// transport.Reason chooses the cause.
func Authenticate(ctx context.Context, cfg transport.ListenConfig, claim transport.Credentials) (refusal transport.Reason, ok bool) {
	defer func() {
		if p := recover(); p != nil {
			cfg.Logger.Error("the authenticator panicked", "client", claim.Client, "panic", p, "stack", string(debug.Stack()))
			refusal, ok = transport.Reason{Cause: transport.CauseRejected, Text: "the server could not check the credentials"}, false
		}
	}()
	err := cfg.Authenticate(ctx, claim)
	if err == nil {
		return transport.Reason{}, true
	}
	if reason, ok := errors.AsType[transport.Reason](err); ok && reason.Cause != transport.CauseNone {
		return Tidy(reason), false
	}
	return Tidy(transport.Reason{Cause: transport.CauseRejected, Text: err.Error()}), false
}

// answer is the server's side of the handshake. When it returns false, the
// connection has ended or soon will.
func (c *conn) answer(cfg transport.ListenConfig) bool {
	stream := c.newReader()
	hello, err := transport.ReadHello(stream)
	if reason, ours := err.(transport.Reason); ours { //nolint:errorlint // A wrapped one came through the link.
		c.refuse(reason)
		go c.drain(stream)
		return false
	} else if err != nil {
		c.fail(err)
		return false
	}
	if stream.Buffered() > 0 {
		c.refuse(spokeEarly())
		go c.drain(stream)
		return false
	}
	go c.watch(stream)
	claim := transport.Credentials{Client: hello.Client, Token: hello.Token, RemoteAddr: c.Info().RemoteAddr}
	if refusal, ok := Authenticate(c.ctx, cfg, claim); !ok {
		c.refuse(refusal)
		return false
	}
	tick := cfg.Tick()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state != transport.Handshaking {
		return false
	}
	c.info.Client, c.info.ServerTick = hello.Client, tick
	c.main.frames, _ = transport.Reply{Tick: tick}.AppendBinary(nil)
	c.establish()
	return true
}

// watch reads while the authenticator runs, to notice a client that leaves or
// that sends before its reply, and then goes on as the connection's reader.
func (c *conn) watch(stream *bufio.Reader) {
	if _, err := stream.Peek(1); err != nil {
		c.fail(err)
		return
	}
	if c.refuse(spokeEarly()) {
		c.drain(stream)
	} else {
		c.readStream(stream)
	}
}

// refuse sends the reply and the reason, and reports whether the connection is
// one that was never accepted.
func (c *conn) refuse(reason transport.Reason) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == transport.Handshaking {
		reply := transport.Reply{Status: transport.StatusRejected}
		if reason.Cause == transport.CauseVersion {
			reply.Status = transport.StatusVersionMismatch
		}
		c.main.frames, _ = reply.AppendBinary(nil)
		c.state = transport.Connected // only for sayGoodbye, under the same lock
		c.sayGoodbye(reason, 2*briefLinger)
	}
	return !c.accepted
}

// drain waits for a refused client to hang up.
func (c *conn) drain(stream *bufio.Reader) {
	_, _ = io.Copy(io.Discard, stream)
	c.fail(io.EOF)
}

func spokeEarly() transport.Reason {
	return Violation("the client sent data before the server's reply")
}
