// Package interpolate draws remote entities as they were at render time, between two of the server's states. It does not choose that time.
package interpolate
