//go:build !js

package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"path/filepath"
	"runtime"

	"github.com/aethernet-go/aether/examples/internal/wasm"
)

const clientPackage = "github.com/aethernet-go/aether/examples/arena/client"

//go:embed web
var web embed.FS

// session tells a page what to do: play Recording, or else join a room through the host that it came from.
type session struct {
	Recording string
	// Site is this server's host and port as the hub gives them. Fingerprint is of its WebTransport certificate.
	Site, Fingerprint string
	// Inspector is the main room's, and Operator leads to that of any room. They are empty for a page that cannot reach them.
	Inspector, Operator string
	// HTTPS says that the page is also served securely, on the same port.
	HTTPS bool
}

func buildPage(ctx context.Context) (map[string][]byte, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	return wasm.Build(ctx, clientPackage, filepath.Dir(thisFile), ".")
}

// addPage serves the client with its page. It first builds the client if it is given none.
func (s *site) addPage(ctx context.Context, built map[string][]byte, sessionFor func(*http.Request) session) (err error) {
	if built == nil {
		if built, err = buildPage(ctx); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	static, err := fs.Sub(web, "web")
	if err != nil {
		return err
	}
	s.routes.Handle("/", http.FileServerFS(static))
	for name, content := range built {
		s.addFile(name, content)
	}
	s.routes.HandleFunc("GET /session", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_ = json.NewEncoder(w).Encode(sessionFor(r)) // It fails only if the browser has gone.
	})
	return nil
}
