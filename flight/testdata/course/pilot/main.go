//go:build js

// Command pilot is a client that flies the course. Its clock and its packets come over standard input.
package main

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"log"
	"runtime"
	"syscall/js"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight/testdata/course"
	"github.com/aethernet-go/aether/transport"
)

func main() {
	in, out := gob.NewDecoder(file(0)), gob.NewEncoder(file(1))
	var centre components.Vec3
	if err := in.Decode(&centre); err != nil {
		log.Fatal(err)
	}
	link, world := new(pipe), ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ClientID: 1, Transports: []transport.Transport{link}})
	app.AddPlugin(net)
	flown := course.Setup(app, net, centre)
	for in.Decode(&link.down) == nil {
		if err := app.Update(link.down.Elapsed); err != nil {
			log.Fatal(err)
		}
		if err := out.Encode(course.Up{Packets: link.sent, Log: *flown, OS: runtime.GOOS}); err != nil {
			log.Fatal(err)
		}
		*link = pipe{}
	}
}

// file is one of Node's descriptors. Package os would wait for a timer after each call.
type file int

func (f file) Read(p []byte) (int, error) {
	buffer := js.Global().Get("Uint8Array").New(len(p))
	n := js.Global().Get("fs").Call("readSync", int(f), buffer).Int()
	if n == 0 {
		return 0, io.EOF
	}
	return js.CopyBytesToGo(p[:n], buffer), nil
}

func (f file) Write(p []byte) (int, error) {
	buffer := js.Global().Get("Uint8Array").New(len(p))
	js.CopyBytesToJS(buffer, p)
	js.Global().Get("fs").Call("writeFileSync", int(f), buffer)
	return len(p), nil
}

// pipe stands for a connection that the other process holds.
type pipe struct {
	down course.Down
	sent []course.Packet
}

func (p *pipe) Schemes() []string                                 { return []string{"pipe"} }
func (p *pipe) Dial(transport.DialConfig) (transport.Conn, error) { return p, nil }
func (p *pipe) Listen(transport.ListenConfig) (transport.Listener, error) {
	return nil, errors.ErrUnsupported
}
func (p *pipe) Poll(time.Duration) transport.State { return p.down.State }
func (p *pipe) MaxDatagram() int                   { return p.down.MaxDatagram }
func (p *pipe) Info() transport.Info               { return p.down.Info }
func (p *pipe) Stats() transport.Stats             { return transport.Stats{} }
func (p *pipe) Reason() transport.Reason           { return transport.Reason{} }
func (p *pipe) Close(reason transport.Reason)      { log.Fatal(reason) }
func (p *pipe) Flush()                             {}

func (p *pipe) Send(mode transport.Mode, payload []byte) error {
	p.sent = append(p.sent, course.Packet{Mode: mode, Payload: bytes.Clone(payload)})
	return nil
}

func (p *pipe) Receive() ([]byte, transport.Mode, bool) {
	if len(p.down.Packets) == 0 {
		return nil, 0, false
	}
	next := p.down.Packets[0]
	p.down.Packets = p.down.Packets[1:]
	return next.Payload, next.Mode, true
}
