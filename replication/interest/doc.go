// Package interest decides who sees what, and in which bucket. It tells each client's ledger, and knows nothing of packets.
package interest
