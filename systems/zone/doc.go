// Package zone makes a server one zone of a larger world. It keeps ghosts of the neighbours' entities, hands
// entities and players over, and saves the zone. Package border is its protocol. It does no I/O and reads no clock.
package zone
