//go:build !js

package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"time"

	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/examples/internal/wasm"
)

//go:embed index.html
var page []byte

func main() {
	nats := flag.String("cluster", "", "the NATS `URL` of a realm that runs, to take some of its zones over")
	web := flag.String("web", "127.0.0.1:8080", "where the first copy serves the map")
	creatures := flag.Int("creatures", 4000, "about how many there are in a new world")
	flag.Parse()
	if err := run(*nats, *web, *creatures); err != nil {
		log.Fatal(err)
	}
}

func run(nats, web string, creatures int) error {
	// Ctrl-C while the page is being built still removes the folder.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	// Each run is a new world. A game would keep its folder.
	dir, err := os.MkdirTemp("", "realm")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	node, err := cluster.Start(cluster.Config{Kinds: (&realm{creatures: creatures}).kinds(), NATSURL: nats, Dir: dir, BindAddr: "127.0.0.1:0"})
	if err != nil {
		return err
	}
	if nats == "" {
		listener, err := net.Listen("tcp", web)
		if err != nil {
			return errors.Join(fmt.Errorf("-web %s: %w; give a free address", web, err), node.Close())
		}
		routes, err := site(node)
		if err != nil {
			return errors.Join(err, node.Close())
		}
		go func() { _ = (&http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}).Serve(listener) }()
		fmt.Printf("Open http://%s\nAdd a node with: go run ./examples/realm -cluster %s\n", listener.Addr(), node.Status().NATSURL)
	}
	return node.Run(ctx)
}

// site serves the page, this program as built for the browser, and the hub.
func site(node *cluster.Node) (http.Handler, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	files, err := wasm.Build(context.Background(), "github.com/aethernet-go/aether/examples/realm", filepath.Dir(thisFile), ".")
	if err != nil {
		return nil, err
	}
	routes, built := http.NewServeMux(), time.Now()
	routes.Handle("/hub/", node.Hub())
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	for name, content := range files {
		routes.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, name, built, bytes.NewReader(content))
		})
	}
	return routes, nil
}
