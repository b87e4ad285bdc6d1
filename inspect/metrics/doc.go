// Package metrics exports a plugin's figures to Prometheus. No label names a
// player or an entity, so the number of series does not grow with a match.
package metrics
