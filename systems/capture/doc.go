// Package capture keeps a store and a scene equal to a server's world, by comparison, since arche reports no change. It knows no client's view.
package capture
