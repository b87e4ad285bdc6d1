package inspect

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/netutil"
)

const (
	defaultAddr    = "127.0.0.1:4480"
	maxConnections = 64
	// patience is how long a request waits for a frame, and a connection for a browser.
	patience = 5 * time.Second
)

//go:embed page
var page embed.FS

// contentTypes does not rely on the system's table, which on Windows can call a script plain text.
var contentTypes = map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css"}

func (c Config) check() error {
	if c.NoListen && c.Addr != "" {
		return errors.New("aether: inspect.Config has both Addr and NoListen; keep one")
	}
	for _, host := range c.Hosts {
		if host == "" || strings.ContainsAny(host, ":/* ") {
			return fmt.Errorf("aether: %q in inspect.Config.Hosts is not a host name; write it like debug.example.com, with no scheme or port", host)
		}
	}
	return nil
}

func (in *Inspector) listen() error {
	if runtime.GOOS == "js" {
		return errors.New("aether: a browser cannot serve the inspector; add it to the server or to a native client")
	}
	addr := cmp.Or(in.config.Addr, defaultAddr)
	listener, err := net.Listen("tcp", addr)
	if err != nil && in.config.Addr == "" {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return fmt.Errorf("aether: the inspector cannot listen on %q; set inspect.Config.Addr to a free host:port such as %s (%w)", addr, defaultAddr, err)
	}
	bound, logger := *listener.Addr().(*net.TCPAddr), in.net.Logger()
	if !bound.IP.IsLoopback() {
		logger.Warn("aether: the inspector is open to the network, and shows hidden state with no login", "addr", bound.String())
	}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	in.url = "http://" + bound.String() + "/"
	server := &http.Server{
		Handler: in, ReadTimeout: patience, WriteTimeout: 2 * patience, IdleTimeout: patience, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
	}
	go func() {
		if err := server.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("aether: the inspector stopped", "error", err)
		}
	}()
	in.app.OnClose(func() {
		_ = server.Close()
		_ = listener.Close() // Serve may not have taken it yet
	})
	logger.Info("aether: the inspector is ready", "url", in.url)
	return nil
}

// ServeHTTP serves the page, from any goroutine. Mount it on a path that ends in a slash.
func (in *Inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	_, name := path.Split(r.URL.Path)
	switch {
	case !in.answersTo(r.Host):
		http.Error(w, "The inspector does not answer to this host name. Use localhost, or add the name to inspect.Config.Hosts.", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "The inspector is read-only.", http.StatusMethodNotAllowed)
	case name == "state":
		in.serveState(w, r)
	default:
		name = cmp.Or(name, "index.html")
		content, err := page.ReadFile("page/" + name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		header.Set("Content-Type", contentTypes[path.Ext(name)]+"; charset=utf-8")
		_, _ = w.Write(content)
	}
}

// answersTo stops DNS rebinding, in which a foreign site points its own name at this machine.
func (in *Inspector) answersTo(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	same := func(name string) bool { return strings.EqualFold(name, host) }
	return same("localhost") || slices.ContainsFunc(in.config.Hosts, same)
}

func (in *Inspector) serveState(w http.ResponseWriter, r *http.Request) {
	// Another site could not read the answer, but could make the game pay for it.
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		http.Error(w, "Only the inspector's own page may ask for its state.", http.StatusForbidden)
		return
	}
	q, err := parseQuestion(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	q.answer, q.abandoned = make(chan *report, 1), ctx.Done()
	select {
	case in.questions <- q:
	default:
		http.Error(w, "Too many requests are waiting for the game's next frame.", http.StatusServiceUnavailable)
		return
	}
	select {
	case answer := <-q.answer:
		answer.Findings = findings(answer)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // it fails only if the browser has gone
	case <-in.closed:
		http.Error(w, "The game has closed.", http.StatusServiceUnavailable)
	case <-ctx.Done():
		http.Error(w, "The game is not running frames.", http.StatusServiceUnavailable)
	}
}
