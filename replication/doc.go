// Package replication describes state apart from Go types and from the wire, for recordings and saved worlds.
// Its folders hold the protocol, which does no I/O, reads no clock and knows no world.
//
// Games use package aether. The compatibility promise covers only the names that it aliases from here.
package replication
