// Package collections tests maps and slices in whole games: what arrives, and what a change costs.
package collections
