// Package world is the arche world as the plugin uses it: network IDs, owners, values decoded
// from rows, and the pointers that arche hides from the collector. It knows no connection.
package world
