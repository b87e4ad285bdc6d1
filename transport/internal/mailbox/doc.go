// Package mailbox holds the payloads that wait in one direction of a
// connection, within the limits of package transport and without allocating in
// steady state. It knows no sockets, locks or clocks.
package mailbox
