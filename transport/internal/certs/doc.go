// Package certs gives a server its certificate, self-signed or from PEM files
// that reload, and holds the rules by which a client trusts one. It must not
// know which protocol presents the certificate.
package certs
