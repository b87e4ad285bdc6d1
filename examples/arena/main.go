//go:build !js

// Arena is a dogfight in the browser. It starts a server with bots, builds the
// wasm client and prints a URL. With -cluster it adds a node to such a server.
// With -join it is a headless client instead, and with -watch it plays a recording.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	var options options
	flag.IntVar(&options.port, "port", 8080, "the TCP and UDP port to serve on; 0 picks a free one")
	flag.IntVar(&options.inspectorPort, "inspector-port", 0, "the inspector's loopback port; 0 takes 4480, or else a free one")
	flag.BoolVar(&options.lan, "lan", false, "let other machines on your network join")
	flag.IntVar(&options.bots, "bots", 6, "how many bots fly in each room")
	flag.StringVar(&options.record, "record", "", "record the main room to a new `file`")
	flag.StringVar(&options.cluster, "cluster", os.Getenv("AETHER_NATS_URL"), "add a node to a cluster, at the `URL` that its first server printed")
	recording := flag.String("watch", "", "play a `file` that -record wrote, in place of a match")
	invite := flag.String("join", "", "fly a headless client over QUIC, at the `address` that a server printed")
	name := flag.String("name", "", "that client's name; without one the server chooses")
	flag.Parse()
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	if options.cluster != "" && !given["port"] {
		options.port = 0 // The first server has the usual one.
	}
	// Ctrl-C ends the match in good order, which closes its recording.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("%q is not a flag; see -help", flag.Arg(0))
	case *invite != "" && *recording != "", options.record != "" && *invite+*recording != "":
		err = errors.New("-record, -watch and -join do not go together; choose one")
	case given["cluster"] && *invite+*recording != "":
		err = errors.New("-cluster starts a server, which -watch and -join do not; choose one")
	case *recording != "":
		err = watch(ctx, *recording, options, os.Stdout)
	case *invite != "":
		err = flyHeadless(ctx, *invite, *name, os.Stdout)
	default:
		err = serve(ctx, options, os.Stdout)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "arena:", err)
		os.Exit(1)
	}
}
