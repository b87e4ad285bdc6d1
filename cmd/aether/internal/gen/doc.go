// Package gen writes typed Go code for a package's replicated types. It reads
// their source, and has package schema compile stand-ins for them, so that tags
// mean the same at build time as at registration.
package gen
