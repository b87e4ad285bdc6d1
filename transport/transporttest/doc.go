// Package transporttest is the conformance suite: it checks that a transport
// keeps the promises of package transport. Call [Run] from a test of your own.
// It uses the public interface alone, and binds and dials loopback only.
package transporttest
