// Package server is the authoritative side: it admits players, takes their inputs and messages, and gives each its share of a captured tick.
package server
