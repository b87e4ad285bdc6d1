//go:build !js

package webrtc

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aethernet-go/aether/internal/origin"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// signalTimeout bounds each step of signalling.
const signalTimeout = 10 * time.Second

// admitPage answers the request itself when its page may not signal.
func admitPage(w http.ResponseWriter, r *http.Request, origins []string) bool {
	// Any page may read the reply, so that a refused one can say why. The check below is the guard.
	w.Header().Set("Access-Control-Allow-Origin", "*")
	allowed := origin.Allowed(r, origins)
	if !allowed {
		http.Error(w, origin.Refusal, http.StatusForbidden)
	}
	return allowed
}

// readOffer answers the request itself when it holds no offer.
func readOffer(w http.ResponseWriter, r *http.Request) (description, bool) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this is a WebRTC signalling endpoint; dial it with an Aether client", http.StatusMethodNotAllowed)
		return description{}, false
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(signalTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDescription))
	if err != nil {
		respond(w, description{}, conduit.Violation(fmt.Sprintf("an offer must arrive within %v and %d bytes", signalTimeout, maxDescription)))
		return description{}, false
	}
	_ = control.SetReadDeadline(time.Time{})
	d, err := parseDescription(string(body))
	if err != nil {
		respond(w, d, err)
	}
	return d, err == nil
}

func respond(w http.ResponseWriter, answer description, err error) {
	if err != nil {
		reason := conduit.Tidy(conduit.Explain(err))
		http.Error(w, reason.Text, cmp.Or(refusals()[reason.Cause], http.StatusServiceUnavailable))
		return
	}
	w.Header().Set("Content-Type", "application/sdp")
	_, _ = io.WriteString(w, answer.String())
}

// outcome is an answer, or why there is none.
type outcome struct {
	answer description
	err    error
}
