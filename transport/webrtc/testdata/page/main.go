//go:build js

// Command page is a browser's end of the tests. "echo ADDRESS" joins and "host
// BROKER" hosts, and both send back all that they get. "check ADDRESS" joins an
// echoing host and tests it. Progress shows in globalThis.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"syscall/js"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/webrtc"
)

// loopbackOnly hides every other address of a peer from the browser, so that it sends to none.
const loopbackOnly = `{
	const original = RTCPeerConnection.prototype.setRemoteDescription;
	RTCPeerConnection.prototype.setRemoteDescription = function ({type, sdp}) {
		return original.call(this, {type, sdp: sdp.replace(/^a=candidate:(?!.* 127\.0\.0\.1 ).*\r\n/gm, "")});
	};
}`

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	js.Global().Call("eval", loopbackOnly)
	mode, addr := os.Args[1], os.Args[2]
	if mode == "host" {
		listener := must(webrtc.New(webrtc.Config{BrokerURL: addr}).Listen(transport.ListenConfig{HandshakeTimeout: time.Minute}))
		js.Global().Set("invite", listener.Addr())
		for range time.Tick(5 * time.Millisecond) {
			if guest := listener.Accept(0); guest != nil {
				go echo(guest)
			}
		}
	}
	conn := must(webrtc.New(webrtc.Config{}).Dial(transport.DialConfig{Addr: addr, Client: 7, Token: []byte("page"), ConnectTimeout: time.Minute}))
	if mode == "check" {
		check(conn)
	}
	echo(conn)
	select {}
}

func echo(conn transport.Conn) {
	for ; conn.Poll(0) != transport.Disconnected; time.Sleep(5 * time.Millisecond) {
		for payload, mode, ok := conn.Receive(); ok; payload, mode, ok = conn.Receive() {
			must(0, conn.Send(mode, payload))
		}
		conn.Flush()
	}
	js.Global().Set("reason", conn.Reason().Error())
}

func check(conn transport.Conn) {
	step := func() bool {
		conn.Flush()
		time.Sleep(5 * time.Millisecond)
		state := conn.Poll(0)
		if state == transport.Disconnected {
			log.Fatal(conn.Reason())
		}
		return state == transport.Connected
	}
	for !step() {
		continue
	}
	for mode := range transport.ReliableOrdered + 1 {
		want := bytes.Repeat([]byte{byte(mode)}, conn.MaxDatagram())
		if mode.Reliable() {
			want = bytes.Repeat(want, 400)
		}
		for sent, echoed := false, false; !echoed; sent = true {
			if !sent || !mode.Reliable() {
				must(0, conn.Send(mode, want))
			}
			step()
			for payload, got, ok := conn.Receive(); ok; payload, got, ok = conn.Receive() {
				echoed = echoed || got == mode && bytes.Equal(payload, want)
			}
		}
	}
	conn.Close(transport.Reason{Cause: transport.CauseLeft, Text: fmt.Sprint("checked as client ", conn.Info().Client)})
}
