// Package udprelay is a seeded bad network for real UDP sockets on loopback. It
// delays, drops and counts packets, blocks traffic, and rebinds a client's port
// as a NAT would. It does not know what the packets hold.
package udprelay
