//go:build !js

package cluster

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/hostname"
	"github.com/aethernet-go/aether/internal/ratelimit"
)

// maxShown bounds the rooms on the page.
const maxShown = 500

//go:embed admin.html
var adminPage string

// admin is what only the operator may see, and the two health checks that anyone may.
type admin struct {
	password string
	driver   *driver
	peer     *protocol.Peer
	status   func() Status
	metrics  http.Handler
	page     *template.Template
	guesses  *ratelimit.Limiter[string]
}

func newAdmin(password string, d *driver, peer *protocol.Peer, m *metrics, status func() Status) *admin {
	a := &admin{password: password, driver: d, peer: peer, status: status,
		metrics: promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}), page: template.Must(template.New("").Parse(adminPage))}
	a.guesses = ratelimit.New[string](20, burst)
	return a
}

func (a *admin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	folder, file := path.Split(r.URL.Path)
	above, room := path.Split(strings.TrimSuffix(folder, "/"))
	switch {
	case file == "healthz":
		probe(w, a.status().Healthy)
	case file == "readyz":
		probe(w, a.status().Ready)
	case !a.admit(w, r):
	case path.Base(above) == "room":
		a.inspect(w, r, room, file)
	case file == "metrics":
		a.metrics.ServeHTTP(w, r)
	case file == "":
		a.list(w, r)
	default:
		http.NotFound(w, r)
	}
}

func probe(w http.ResponseWriter, ok bool) {
	if !ok {
		http.Error(w, "no", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// admit answers anyone but the operator, and reports false.
func (a *admin) admit(w http.ResponseWriter, r *http.Request) bool {
	address, _ := gate.Subscriber(r.RemoteAddr)
	_, given, _ := r.BasicAuth()
	want, got := sha256.Sum256([]byte(a.password)), sha256.Sum256([]byte(given))
	// A proxy on this machine speaks for others, and a foreign site can point its own name here.
	local := address.IsLoopback() && hostname.Loopback((&url.URL{Host: r.Host}).Hostname()) &&
		r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Real-Ip") == ""
	switch site := r.Header.Get("Sec-Fetch-Site"); {
	case a.password == "" && !local:
		http.Error(w, "Only this machine may see this. Set AETHER_ADMIN_PASSWORD to open it from another.", http.StatusForbidden)
	case a.password != "" && !a.guesses.Allow(address.String(), 1, time.Now()):
		http.Error(w, "Too many requests.", http.StatusTooManyRequests)
	case a.password != "" && subtle.ConstantTimeCompare(want[:], got[:]) != 1:
		w.Header().Set("WWW-Authenticate", `Basic realm="Aether"`)
		http.Error(w, "Give the operator's password, with any name.", http.StatusUnauthorized)
	case site != "" && site != "same-origin" && r.Header.Get("Sec-Fetch-Mode") != "navigate":
		http.Error(w, "Another site may not ask for this.", http.StatusForbidden)
	default:
		return true
	}
	return false
}

type overview struct {
	Nodes          []protocol.NodeStatus
	Rooms          []protocol.RoomEntry
	Total, Players int
	Find           string
}

func (a *admin) list(w http.ResponseWriter, r *http.Request) {
	o, err := await(r.Context(), a.driver, func(*task.Task) overview {
		return overview{Nodes: a.peer.View.Nodes(), Rooms: a.peer.View.Rooms()}
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	o.Total, o.Find = len(o.Rooms), strings.TrimSpace(r.URL.Query().Get("find"))
	for _, node := range o.Nodes {
		o.Players += node.Players
	}
	o.Rooms = slices.DeleteFunc(o.Rooms, func(room protocol.RoomEntry) bool {
		return !strings.Contains(strings.ToLower(room.ID+" "+room.Kind+" "+room.Node), strings.ToLower(o.Find))
	})
	slices.SortFunc(o.Rooms, func(a, b protocol.RoomEntry) int { return cmp.Or(b.Players-a.Players, cmp.Compare(a.ID, b.ID)) })
	o.Rooms = o.Rooms[:min(len(o.Rooms), maxShown)]
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	_ = a.page.Execute(w, o) // it fails only if the browser has gone
}

// inspect passes a request to a room's inspector, on whichever node that is.
func (a *admin) inspect(w http.ResponseWriter, r *http.Request, room, file string) {
	body, _ := json.Marshal(inspectRequest{file, r.URL.RawQuery}) // it cannot fail
	receipt, err := await(r.Context(), a.driver, func(t *task.Task) protocol.Receipt {
		return a.peer.Send(t, protocol.Letter{Room: room, Type: inspectLetter, Body: body})
	})
	var reply inspectReply
	if receipt.Error != nil {
		http.Error(w, receipt.Error.Text, statusOf(receipt.Error))
	} else if err = cmp.Or(err, json.Unmarshal(receipt.Body, &reply)); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else {
		maps.Copy(w.Header(), reply.Headers)
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Text)
	}
}
