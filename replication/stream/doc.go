// Package stream delivers one client's frames in order, over datagrams that may be lost. It repairs a loss with parity or by
// sending the same bytes again, and decides on which links that pays. It does not know what a frame holds.
package stream
