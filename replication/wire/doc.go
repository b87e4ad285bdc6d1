// Package wire defines the kinds of payload, their headers and their codes. It keeps no state of a match.
package wire
