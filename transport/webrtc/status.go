package webrtc

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// refusals pairs causes with HTTP statuses. None is one that a proxy gives for a
// server that is down, which must stay a cause to retry.
func refusals() map[transport.Cause]int {
	return map[transport.Cause]int{
		transport.CauseProtocol: http.StatusBadRequest,
		transport.CauseRejected: http.StatusForbidden,
		transport.CauseShutdown: http.StatusGone,
		transport.CauseFull:     http.StatusTooManyRequests,
	}
}

func reasonFor(status int, body string) transport.Reason {
	body = strings.TrimSpace(body)
	for cause, refusal := range refusals() {
		if status == refusal {
			return conduit.Tidy(transport.Reason{Cause: cause, Text: body})
		}
	}
	return conduit.Lost(fmt.Sprintf("the signalling server answered %d: %s", status, conduit.Clip(body, 200)))
}
