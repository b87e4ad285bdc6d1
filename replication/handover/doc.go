// Package handover is what a host, its heirs and its guests say to each other, so that a match can outlive its host.
// It has no I/O, no clock and no world.
package handover
