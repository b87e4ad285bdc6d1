//go:build !js

package main

import (
	"context"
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
	flags.IntVar(&options.Zones, "zones", 0, "make the cluster one world of this many zones, in place of rooms, with --nodes")
	flags.BoolVar(&options.Kill, "kill", false, "kill a node and the leader of NATS halfway, with --nodes")
	flags.DurationVar(&options.Lease, "lease", 15*time.Second, "the nodes' lease, with --nodes")
	flags.BoolVar(&serve, "serve-fleet", false, "be a process of the cluster")
	flags.Lookup("serve-fleet").Hidden = true
	command.RunE = func(command *cobra.Command, args []string) error {
		if serve {
			return fleet.Serve(command.Context(), command.InOrStdin(), command.OutOrStdout())
		}
		misplaced, advice, run := []string{"rooms", "zones", "kill", "lease"}, "needs --nodes", single
		if flags.Changed("nodes") {
			options.Clients, options.Duration = load.Clients, load.Duration
			misplaced, advice = []string{"entities", "churn", "links", "cpuprofile"}, "is for one server; leave it or --nodes out"
			run = func(command *cobra.Command, _ []string) error { return driveFleet(command, options, load.json) }
		}
		if flags.Changed("nodes") && flags.Changed("zones") {
			options.Entities, options.Links = load.Entities, load.Links
			misplaced, advice = []string{"rooms", "churn", "cpuprofile"}, "is not for a world of zones; leave it or --zones out"
			run = func(command *cobra.Command, _ []string) error { return driveRealm(command, options, load.json) }
		}
		for _, name := range misplaced {
			if flags.Changed(name) {
				return fmt.Errorf("--%s %s", name, advice)
			}
		}
		return run(command, args)
	}
}

// runFleet calls drive with a way to start the cluster's processes.
func runFleet[R any](command *cobra.Command, options fleet.Options, quiet bool, drive func(context.Context, func() *exec.Cmd, fleet.Options) (R, error)) (result R, _ error) {
	self, err := os.Executable()
	if err := errors.Join(options.Check(), err); err != nil {
		return result, err
	}
	// An interrupted run still removes its folder.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt)
	defer stop()
	var done func()
	options.Progress, done = progress(command.ErrOrStderr(), int(options.Duration/time.Second), quiet)
	defer done()
	return drive(ctx, func() *exec.Cmd {
		child := exec.Command(self, "load", "--serve-fleet")
		child.Stderr = os.Stderr
		return child
	}, options)
}

func driveRealm(command *cobra.Command, options fleet.Options, asJSON bool) error {
	if err := options.CheckRealm(); err != nil {
		return err
	}
	result, err := runFleet(command, options, asJSON, fleet.DriveRealm)
	if err != nil {
		return err
	}
	if asJSON {
		err = json.NewEncoder(command.OutOrStdout()).Encode(result)
	} else {
		err = printTable(command.OutOrStdout(), [][2]string{
			{"hand-overs", fmt.Sprintf("%d, of which %d of players and %d late", result.Handovers, result.PlayerHandovers, result.Late)},
			{"entities lost", fmt.Sprint(result.Lost)},
			{"entities duplicated", fmt.Sprint(result.Duplicated)},
			{"respawned on clients", fmt.Sprintf("%d, and %d after the kill", result.Respawned, result.RespawnedAfter)},
			{"recovery", fmt.Sprintf("%.1f s", result.Recovery)},
		})
	}
	if err == nil && result.Lost+result.Duplicated > 0 {
		err = errors.New("the zones lost or duplicated an entity")
	}
	return err
}

func driveFleet(command *cobra.Command, options fleet.Options, asJSON bool) error {
	result, err := runFleet(command, options, asJSON, fleet.Drive)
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
