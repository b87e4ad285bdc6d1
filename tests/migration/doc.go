// Package migration tests matches that outlive their hosts: on the virtual clock, and over real sockets with a real hub.
package migration
