// Package store holds a server's entities as quantized rows, with their recent past. It knows nothing of clients.
package store
