// Package api holds the public API to the listing in the repository's api folder. It has no code but its tests.
package api
