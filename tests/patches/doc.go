// Package patches plays builds of one game, whose schemas differ, on one server.
package patches
