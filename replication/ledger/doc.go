// Package ledger records what one client has of each entity. It alone decides what is due, sent and at rest.
// It does not know why the client sees an entity, or how an update is written.
package ledger
