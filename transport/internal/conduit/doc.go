// Package conduit is the shared base of the socket transports. It turns a
// blocking [Link], a byte stream with optional datagrams, into a polled
// transport.Conn, and does the handshake, framing, queues and limits. A client
// calls [Dial]; a server hands each arrival to [Listener.Serve].
//
// It must not know which protocol carries a link, or what a payload means.
package conduit
