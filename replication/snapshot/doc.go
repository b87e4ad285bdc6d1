// Package snapshot writes the updates that are due into packets, and parses them into replicas.
// The writer and the parser mirror each other, and share one predictor.
package snapshot
