//go:build js

// Command page is a browser's end of the tests. start("echo", ADDRESS) joins and
// start("host", BROKER) hosts, and both send back all that they get.
// start("check", ADDRESS) joins an echoing host and tests it. Each call reports
// in a new globalThis.report, and stops receiving while report.deaf is set.
// globalThis.idleMillis sets the idle timeout.
package main

import (
	"bytes"
	"fmt"
	"log"
	"syscall/js"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/webrtc"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

const frame = 5 * time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	js.Global().Set("start", js.FuncOf(func(_ js.Value, args []js.Value) any {
		s := session{report: js.Global().Get("Object").New(), start: time.Now()}
		js.Global().Set("report", s.report)
		go s.run(args[0].String(), args[1].String())
		return nil
	}))
	select {}
}

type session struct {
	report js.Value
	start  time.Time
}

func (s session) run(role, addr string) {
	if role == "host" {
		s.host(addr)
		return
	}
	transports := []transport.Transport{
		webtransport.New(webtransport.Config{}),
		websocket.New(websocket.Config{}),
		webrtc.New(webrtc.Config{}),
	}
	config := transport.DialConfig{Addr: addr, Client: 7, ConnectTimeout: time.Minute}
	if idle := js.Global().Get("idleMillis"); idle.Truthy() {
		config.IdleTimeout = time.Duration(idle.Int()) * time.Millisecond
	}
	conn := must(transport.Dial(transports, config))
	for state := s.step(conn); state == transport.Connecting || state == transport.Handshaking; {
		state = s.step(conn)
	}
	s.report.Set("millis", time.Since(s.start).Milliseconds())
	if role == "check" {
		s.check(conn)
	}
	s.echo(conn)
}

func (s session) host(broker string) {
	listener := must(webrtc.New(webrtc.Config{BrokerURL: broker}).Listen(transport.ListenConfig{HandshakeTimeout: time.Minute}))
	s.report.Set("invite", listener.Addr())
	for range time.Tick(frame) {
		if guest := listener.Accept(time.Since(s.start)); guest != nil {
			go s.echo(guest)
		}
	}
}

func (s session) step(conn transport.Conn) transport.State {
	conn.Flush()
	time.Sleep(frame)
	return conn.Poll(time.Since(s.start))
}

func (s session) echo(conn transport.Conn) {
	for s.step(conn) != transport.Disconnected {
		if s.report.Get("deaf").Truthy() {
			continue
		}
		for payload, mode, ok := conn.Receive(); ok; payload, mode, ok = conn.Receive() {
			_ = conn.Send(mode, payload) // The test misses an echo that fails.
		}
	}
	s.report.Set("reason", conn.Reason().Error())
}

func (s session) check(conn transport.Conn) {
	for mode := range transport.ReliableOrdered + 1 {
		want := bytes.Repeat([]byte{byte(mode)}, conn.MaxDatagram())
		if mode.Reliable() {
			want = bytes.Repeat(want, 400)
		}
		for sent, echoed := false, false; !echoed; sent = true {
			if !sent || !mode.Reliable() {
				must(0, conn.Send(mode, want))
			}
			if s.step(conn) == transport.Disconnected {
				return
			}
			for payload, got, ok := conn.Receive(); ok; payload, got, ok = conn.Receive() {
				echoed = echoed || got == mode && bytes.Equal(payload, want)
			}
		}
	}
	conn.Close(transport.Reason{Cause: transport.CauseLeft, Text: fmt.Sprint("checked as client ", conn.Info().Client)})
}
