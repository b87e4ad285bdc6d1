// Package replication is the protocol: shapes and history, interest and
// priority, the writer and reader of snapshots, acknowledgements, inputs and
// the reliable channel. It does no I/O, reads no clock and knows no world.
//
// It is the plugin's machinery. Games use package aether, and the
// compatibility promise does not cover the names here.
package replication
