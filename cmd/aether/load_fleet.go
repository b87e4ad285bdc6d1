//go:build !js

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"github.com/aethernet-go/aether/cmd/aether/internal/fleet"
)

// addFleet gives "aether load" the flags that make it run a cluster.
func addFleet(command *cobra.Command, load *loadFlags) {
	var options fleet.Options
	var serve bool
	flags, single := command.Flags(), command.RunE
	flags.IntVar(&options.Nodes, "nodes", 0, "run a cluster of this many nodes on three NATS servers, and move players between its rooms")
	flags.IntVar(&options.Rooms, "rooms", 50, "lasting rooms, with --nodes")
	flags.BoolVar(&options.Kill, "kill", false, "kill a node and the leader of NATS halfway, with --nodes")
	flags.DurationVar(&options.Lease, "lease", 15*time.Second, "the nodes' lease, with --nodes")
	flags.BoolVar(&serve, "serve-fleet", false, "be a process of the cluster")
	flags.Lookup("serve-fleet").Hidden = true
	command.RunE = func(command *cobra.Command, args []string) error {
		if serve {
			return fleet.Serve(command.Context(), command.InOrStdin(), command.OutOrStdout())
		}
		misplaced, advice, run := []string{"rooms", "kill", "lease"}, "needs --nodes", single
		if flags.Changed("nodes") {
			options.Clients, options.Duration = load.Clients, load.Duration
			misplaced, advice = []string{"entities", "churn", "links", "cpuprofile"}, "is for one server; leave it or --nodes out"
			run = func(command *cobra.Command, _ []string) error { return driveFleet(command, options, load.json) }
		}
		for _, name := range misplaced {
			if flags.Changed(name) {
				return fmt.Errorf("--%s %s", name, advice)
			}
		}
		return run(command, args)
	}
}

func driveFleet(command *cobra.Command, options fleet.Options, asJSON bool) error {
	self, err := os.Executable()
	if err := errors.Join(options.Check(), err); err != nil {
		return err
	}
	// An interrupted run still removes its folder.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt)
	defer stop()
	var done func()
	options.Progress, done = progress(command.ErrOrStderr(), int(options.Duration/time.Second), asJSON)
	result, err := fleet.Drive(ctx, func() *exec.Cmd {
		child := exec.Command(self, "load", "--serve-fleet")
		child.Stderr = os.Stderr
		return child
	}, options)
	done()
	if err != nil {
		return err
	}
	if asJSON {
		err = json.NewEncoder(command.OutOrStdout()).Encode(result)
	} else {
		err = printTable(command.OutOrStdout(), [][2]string{
			{"transfers", fmt.Sprint(result.Transfers)},
			{"characters lost", fmt.Sprint(result.Lost)},
			{"characters or items duplicated", fmt.Sprint(result.Duplicated)},
			{"joins that overfilled a room", fmt.Sprint(result.Overfilled)},
			{"recovery", fmt.Sprintf("%.1f s", result.Recovery)},
			{"characters back from their last save", fmt.Sprint(result.Restored)},
			{"players who had to take another room", fmt.Sprint(result.Strayed)},
		})
	}
	if err == nil && result.Lost+result.Duplicated+result.Overfilled > 0 {
		err = errors.New("the cluster lost or duplicated a character, or overfilled a room")
	}
	return err
}
