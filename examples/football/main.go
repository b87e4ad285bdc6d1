// Football is car football on Box2D and Ebitengine, in a window or a browser. It hosts a match with bots, or joins one.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/aethernet-go/aether/examples/football/game"
)

type options struct {
	join, listen, web, hub, name string
	host                         bool
	bots                         int
	rules                        game.Rules
}

func main() {
	var o options
	flag.StringVar(&o.join, "join", "", "join the match with this `code`, or at this address, instead of hosting one")
	flag.BoolVar(&o.host, "host", false, "let friends in at once, as the menu's Host does")
	flag.StringVar(&o.hub, "hub", os.Getenv("AETHER_HUB_URL"), "the `URL` of a hub, for invite codes (AETHER_HUB_URL)")
	flag.StringVar(&o.name, "name", "Football", "what players on this network see the match as")
	flag.StringVar(&o.listen, "listen", "", "host at this `address`, and not on a free port")
	flag.StringVar(&o.web, "web", "", "serve the game to browsers at this `address`, such as 127.0.0.1:8080")
	flag.IntVar(&o.bots, "bots", 3, "bots in a hosted match")
	flag.IntVar(&o.rules.Crates, "crates", 20, "crates in a hosted match")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(o options) (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; to join a match, put -join before its code", flag.Arg(0))
	}
	s := &session{options: o}
	defer s.close()
	if o.join != "" {
		err = s.join(o.join)
	} else if err = s.host(o.host); err == nil {
		err = s.serveBrowsers()
	}
	if err != nil {
		return err
	}
	return play(s)
}
