// Football is car football on Box2D and Ebitengine, in a window or a browser. It hosts a match with bots, or joins one.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/examples/football/match"
)

type options struct {
	join, listen, web string
	bots              int
	rules             game.Rules
}

func main() {
	var o options
	flag.StringVar(&o.join, "join", "", "join the match at this `invite`, instead of hosting one")
	flag.StringVar(&o.listen, "listen", "127.0.0.1:4433", "host at this `address`; give this machine's own to let others in")
	flag.StringVar(&o.web, "web", "", "serve the game to browsers at this `address`, such as 127.0.0.1:8080")
	flag.IntVar(&o.bots, "bots", 3, "bots in a hosted match")
	flag.IntVar(&o.rules.Crates, "crates", 20, "crates in a hosted match")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(o options) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; to join a match, put -join before its invite", flag.Arg(0))
	}
	m, err := open(o)
	if err != nil {
		return err
	}
	defer m.Close()
	if m.Net.IsServer() {
		if err := invite(m, o.web); err != nil {
			return err
		}
	}
	return play(m)
}

func open(o options) (*match.Match, error) {
	if o.join != "" {
		return match.Join(aether.Config{ServerAddr: o.join, Transports: transports(false)})
	}
	return match.Host(aether.Config{BindAddr: o.listen, Transports: transports(true)}, o.rules, o.bots)
}
