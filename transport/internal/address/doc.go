// Package address reads and writes the addresses that transports dial, such as
// quic://host:port#sha256=FINGERPRINT. It must not know what is spoken there.
package address
