// Package link measures one client's path, and sets the rate at which to send on it. It knows nothing of what packets hold.
package link
