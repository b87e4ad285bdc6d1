package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/aethernet-go/aether/cmd/aether/internal/load"
)

type loadFlags struct {
	load.Options
	json, serve bool
	cpuProfile  string
}

func loadCommand() *cobra.Command {
	var f loadFlags
	command := &cobra.Command{
		Use:   "load",
		Short: "Drive QUIC bots against a server or a cluster in other processes, on loopback",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !f.serve {
				return f.drive(command)
			}
			stopProfile, err := startProfile(f.cpuProfile)
			if err != nil {
				return err
			}
			return errors.Join(load.Serve(command.Context(), f.Entities, command.InOrStdin(), command.OutOrStdout()), stopProfile())
		},
	}
	flags := command.Flags()
	flags.IntVar(&f.Clients, "clients", 100, "players at once")
	flags.IntVar(&f.Entities, "entities", 10_000, "moving entities besides the players; a player sees a tenth of them")
	flags.DurationVar(&f.Duration, "duration", 20*time.Second, "how long to measure, once all have joined")
	flags.IntVar(&f.Churn, "churn", 0, "players who leave, and who join, in each second")
	flags.StringVar((*string)(&f.Links), "links", "lan", linksUsage)
	flags.BoolVar(&f.json, "json", false, "print one line of JSON")
	flags.StringVar(&f.cpuProfile, "cpuprofile", "", "write the server's CPU profile to this `file`")
	flags.BoolVar(&f.serve, "serve", false, "be the server's process")
	flags.Lookup("serve").Hidden = true
	addFleet(command, &f)
	return command
}

func (f *loadFlags) drive(command *cobra.Command) error {
	self, err := os.Executable()
	if err := errors.Join(f.Check(), err); err != nil {
		return err
	}
	server := exec.CommandContext(command.Context(), self, "load", "--serve", "--entities", fmt.Sprint(f.Entities), "--cpuprofile", f.cpuProfile)
	server.Stderr = command.ErrOrStderr()
	requests, inErr := server.StdinPipe()
	replies, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return err
	}
	var done func()
	f.Progress, done = progress(command.ErrOrStderr(), int(f.Duration/time.Second), f.json)
	start := time.Now()
	result, err := load.Drive(command.Context(), requests, replies, f.Options)
	done()
	// The server ends with its input.
	if err := errors.Join(err, requests.Close(), server.Wait()); err != nil {
		return err
	}
	if f.json {
		return json.NewEncoder(command.OutOrStdout()).Encode(result)
	}
	rows := [][2]string{
		{"clients", fmt.Sprintf("%d at once, %d in all", result.Clients, result.Joins)},
		{"tick, median", fmt.Sprintf("%.1f ms", result.TickP50)},
		{"tick, 99th percentile", fmt.Sprintf("%.1f ms of %.1f", result.TickP99, result.Period)},
		{"ticks that a client heard", fmt.Sprintf("%.1f%%", 100*result.Heard)},
		{"states decoded and checked", fmt.Sprint(result.Checked)},
		{"server's cores in use", fmt.Sprintf("%.2f", (server.ProcessState.UserTime()+server.ProcessState.SystemTime()).Seconds()/time.Since(start).Seconds())},
		{"heap: start, middle, end", fmt.Sprintf("%.0f MB", result.HeapMB)},
		{"goroutines: before, after", fmt.Sprint(result.Goroutines)},
	}
	for _, name := range slices.Sorted(maps.Keys(result.SystemMillis)) {
		rows = append(rows, [2]string{"  " + name, fmt.Sprintf("%.2f ms a tick", result.SystemMillis[name])})
	}
	return printTable(command.OutOrStdout(), rows)
}
