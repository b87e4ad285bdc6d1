// Package pionlog sends the log of the pion libraries to log/slog, in place of
// standard error. It must not know which of them is speaking.
package pionlog
