// Package reliable carries one ordered byte stream and unreliable datagrams over
// packets that may be lost, doubled or reordered. It does no I/O, reads no clock
// and knows nothing of encryption: it is handed packets and the time.
package reliable
