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

// session tells a page what to do: play Recording, or else join the match on the host that it came from.
type session struct {
	Recording, Fingerprint string
	// Inspector is empty for a page that cannot reach it.
	Inspector string
	// HTTPS says that the page is also served securely, on the same port.
	HTTPS bool
}

// addPage builds the client, and serves it with its page.
func (s *site) addPage(ctx context.Context, sessionFor func(*http.Request) session) error {
	_, thisFile, _, _ := runtime.Caller(0)
	built, err := wasm.Build(ctx, clientPackage, filepath.Dir(thisFile), ".")
	if err != nil {
		return cmp.Or(ctx.Err(), err)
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
