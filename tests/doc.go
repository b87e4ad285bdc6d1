// Package tests plays whole games through the public API, on a virtual clock.
package tests
