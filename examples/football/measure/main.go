// Measure has four bots play football on a virtual clock and a bad link, and prints how the first one's client fared as a line of JSON.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/aethernet-go/aether/examples/football/game"
)

func main() {
	crates := flag.Int("crates", 0, "crates on the pitch")
	seconds := flag.Int("seconds", 60, "virtual seconds of play")
	seed := flag.Uint64("seed", 1, "the seed of the link's loss and jitter")
	flag.Parse()
	if err := run(game.Rules{Crates: *crates, Practice: true}, *seconds, *seed); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(rules game.Rules, seconds int, seed uint64) error {
	if err := rules.Check(); err != nil {
		return err
	}
	if seconds < 1 || seconds > 3600 {
		return fmt.Errorf("-seconds %d is out of range; use 1 to 3600", seconds)
	}
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; see -help", flag.Arg(0))
	}
	figures, err := measure(rules, time.Duration(seconds)*time.Second, seed)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(figures)
}
