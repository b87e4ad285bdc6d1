package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/aethernet-go/aether/cmd/aether/internal/bench"
	"github.com/aethernet-go/aether/cmd/aether/internal/track"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
)

type benchFlags struct {
	bench.Options
	json                   bool
	net, track, cpuProfile string
}

const linksUsage = "lan for perfect links, or internet for a link of its own for each client: 20 to 180 ms, and 0.2% to 5% loss"

func benchCommand() *cobra.Command {
	var f benchFlags
	command := &cobra.Command{
		Use:   "bench [flags] WORKLOAD | --track FILE",
		Short: "Measure bytes and server time on a workload or on recorded motion",
		Long:  "Measure bytes and server time. The workloads are " + strings.Join(workload.Names(), ", ") + ".",
		RunE:  func(command *cobra.Command, args []string) error { return f.run(command, args) },
	}
	flags := command.Flags()
	flags.BoolVar(&f.json, "json", false, "print one line of JSON")
	flags.DurationVar(&f.RTT, "rtt", 0, "round-trip time, such as 100ms")
	flags.Float64Var(&f.Loss, "loss", 0, "chance that a packet is lost, such as 0.05")
	flags.StringVar((*string)(&f.Links), "links", "lan", linksUsage)
	flags.StringVar(&f.net, "net", "sim", "sim for the link simulator on a virtual clock, or quic for real sockets in real time")
	flags.StringVar(&f.track, "track", "", "a CSV `file`, plain or gzipped, of time,entity,x,y,z and optionally qx,qy,qz,qw")
	flags.IntVar(&f.Workers, "workers", 0, "goroutines that encode; 0 is one for each core")
	flags.StringVar(&f.cpuProfile, "cpuprofile", "", "write a CPU profile to this `file`")
	return command
}

func (f *benchFlags) scene(args []string) (workload.Scene, error) {
	switch {
	case f.net != "sim" && f.net != "quic":
		return nil, fmt.Errorf("--net is %q; use sim or quic", f.net)
	case f.RTT < 0 || f.RTT > 2*time.Second:
		return nil, fmt.Errorf("--rtt is %v; use 0 to 2s", f.RTT)
	case !(f.Loss >= 0 && f.Loss <= 0.5):
		return nil, fmt.Errorf("--loss is %v; use a fraction from 0 to 0.5", f.Loss)
	case f.Links.Check() != nil:
		return nil, f.Links.Check()
	case f.Links == "internet" && (f.RTT != 0 || f.Loss != 0):
		return nil, errors.New("--links internet sets each client's round trip and loss; drop it, or --rtt and --loss")
	case f.track == "" && len(args) == 1:
		return workload.New(args[0])
	case f.track == "" || len(args) > 0:
		return nil, errors.New("give one workload (" + strings.Join(workload.Names(), ", ") + ") or --track FILE")
	}
	t, err := track.ReadFile(f.track)
	if err != nil {
		return nil, err
	}
	return workload.FromTrack(filepath.Base(f.track), t), nil
}

func (f *benchFlags) run(command *cobra.Command, args []string) error {
	scene, err := f.scene(args)
	if err != nil {
		return err
	}
	stopProfile, err := startProfile(f.cpuProfile)
	if err != nil {
		return err
	}
	f.QUIC = f.net == "quic"
	advance, done := progress(command.ErrOrStderr(), scene.Spec().WarmUpSteps+scene.Spec().TimedSteps, f.json)
	result, err := bench.Run(scene, f.Options, advance)
	done()
	if err := errors.Join(err, stopProfile()); err != nil {
		return err
	}
	if f.json {
		return json.NewEncoder(command.OutOrStdout()).Encode(result)
	}
	return printTable(command.OutOrStdout(), [][2]string{
		{"workload", fmt.Sprintf("%q", result.Workload)},
		{"server time per step", fmt.Sprintf("%.3f ms", result.ServerMillis)},
		{"server allocations per step", fmt.Sprintf("%.1f", result.ServerAllocs)},
		{"bytes per client and step", fmt.Sprintf("%.1f", result.BytesPerClientStep)},
		{"on the wire per client", fmt.Sprintf("%.2f kB/s", result.WireKBPerSecond)},
		{"bits per update", fmt.Sprintf("%.2f", result.BitsPerUpdate)},
		{"entities at client 0", fmt.Sprint(result.Entities)},
		{"largest error", fmt.Sprintf("%.3f mm, %.3f°", result.MaxError*1000, result.MaxRotationError)},
		{"age of 99% of changes", fmt.Sprintf("%d steps, %.0f ms", result.AgeSteps, result.AgeMillis)},
		{"heap, clients included", fmt.Sprintf("%.0f MB", result.HeapMB)},
	})
}

func printTable(out io.Writer, rows [][2]string) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintf(table, "%s\t%s\n", row[0], row[1]) // Flush reports it
	}
	return table.Flush()
}

// progress shows a bar once a run has taken a second.
func progress(out io.Writer, steps int, quiet bool) (advance, done func()) {
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(out), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(200*time.Millisecond))
	start, step, shown := time.Now(), 0, false
	advance = func() {
		if step++; !quiet && time.Since(start) > time.Second {
			_, shown = bar.Set(step), true
		}
	}
	return advance, func() {
		if shown {
			_ = bar.Clear()
		}
	}
}

func startProfile(path string) (stop func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}
