// Package track reads and writes recorded motion as CSV, with the columns
// time,entity,x,y,z and optionally qx,qy,qz,qw, in seconds and metres. It knows
// nothing of worlds or networks.
package track
