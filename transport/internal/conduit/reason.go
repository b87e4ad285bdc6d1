package conduit

import (
	"errors"
	"io"
	"strings"

	"github.com/aethernet-go/aether/transport"
)

// Explain returns the reason that err wraps, or else CauseLost with its text.
func Explain(err error) transport.Reason {
	if reason, ok := errors.AsType[transport.Reason](err); ok {
		return reason
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Lost("the connection ended without a reason")
	}
	return Lost(err.Error())
}

// Tidy makes a reason fit the wire: it has a cause, and its text is valid UTF-8
// within transport.MaxReasonText.
func Tidy(r transport.Reason) transport.Reason {
	if r.Cause == transport.CauseNone {
		r.Cause = transport.CauseLeft
	}
	r.Text = Clip(r.Text, transport.MaxReasonText)
	return r
}

// Clip cuts text to at most size bytes of valid UTF-8.
func Clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

// Violation is the reason for a peer that broke the protocol.
func Violation(text string) transport.Reason {
	return transport.Reason{Cause: transport.CauseProtocol, Text: text}
}

// Lost is the reason for a failure that another try may not meet.
func Lost(text string) transport.Reason {
	return transport.Reason{Cause: transport.CauseLost, Text: text}
}

// Shutdown is the reason for a listener that has closed.
func Shutdown() transport.Reason {
	return transport.Reason{Cause: transport.CauseShutdown, Text: "the server has stopped"}
}

// codeBase puts causes among the close codes that WebSocket leaves to applications.
const codeBase = 4000

// CloseCode returns the code under which a protocol's own close carries a cause.
func CloseCode(cause transport.Cause) int { return codeBase + int(cause) }

// FromCloseCode returns the reason in a protocol's own close, if it holds one.
func FromCloseCode(code uint64, text string) (transport.Reason, bool) {
	if code <= codeBase || code > codeBase+0xff {
		return transport.Reason{}, false
	}
	return Tidy(transport.Reason{Cause: transport.Cause(code - codeBase), Text: text}), true
}

// AppendReason appends a reason as the wire has it: the cause, then the text.
func AppendReason(b []byte, r transport.Reason) []byte {
	return append(append(b, byte(r.Cause)), r.Text...)
}

// ParseReason reads what AppendReason wrote. Any bytes give a tidy reason.
func ParseReason(b []byte) transport.Reason {
	if len(b) == 0 {
		return Explain(io.EOF)
	}
	return Tidy(transport.Reason{Cause: transport.Cause(b[0]), Text: string(b[1:])})
}
