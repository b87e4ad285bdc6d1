// Package nearby finds games on one network, by DNS-SD over multicast DNS. It sends nothing unless a game calls it, and needs no hub.
// It only passes on addresses: players then connect with package quic. A browser can neither announce nor list.
package nearby
