package pionlog

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/pion/logging"
)

// Factory logs pion's warnings and errors at the debug level, since any peer can cause them, and drops the rest.
func Factory(logger *slog.Logger) logging.LoggerFactory { return scoped{logger: logger} }

type scoped struct {
	logger *slog.Logger
	scope  string
}

func (s scoped) NewLogger(scope string) logging.LeveledLogger { return scoped{s.logger, scope} }

func (scoped) Trace(string)          {}
func (scoped) Tracef(string, ...any) {}
func (scoped) Debug(string)          {}
func (scoped) Debugf(string, ...any) {}
func (scoped) Info(string)           {}
func (scoped) Infof(string, ...any)  {}

func (s scoped) Warn(text string)                 { s.Errorf("%s", text) }
func (s scoped) Warnf(format string, args ...any) { s.Errorf(format, args...) }
func (s scoped) Error(text string)                { s.Errorf("%s", text) }

func (s scoped) Errorf(format string, args ...any) {
	if s.logger.Enabled(context.Background(), slog.LevelDebug) {
		s.logger.Debug("pion reported a problem", "scope", s.scope, "text", fmt.Sprintf(format, args...))
	}
}
