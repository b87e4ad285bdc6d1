package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

func replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay",
		Short: "Read a recording or a saved world, without the game's types",
		Example: `  aether replay info match.aerec
  aether replay dump match.aerec --from 600 --to 660
  aether replay dump match.aerec --format csv > track.csv`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(replayInfoCommand(), replayDumpCommand())
	return command
}

// withRecording opens a file for use, and names it in any error.
func withRecording(path string, use func(*record.Reader) error) error {
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; give the path of an .aerec file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	reader, err := record.Open(file)
	if err == nil {
		err = use(reader)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// replayFrames visits the frames of a span of ticks. The first is the whole state at its start.
func replayFrames(reader *record.Reader, from, to aether.Tick, visit func(*aether.StateFrame) error) error {
	frame, err := reader.At(from)
	for err == nil && frame.Tick <= to {
		if err = visit(frame); err != nil || frame.Tick == to {
			return err
		}
		frame, err = reader.Next()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// replayWorld is the entities that exist, for those who need more than a frame's changes.
type replayWorld[T any] map[aether.NetworkID]T

// forget drops the entities that a frame ends, or lists again.
func (w replayWorld[T]) forget(frame *aether.StateFrame) {
	if frame.Whole {
		clear(w)
	}
	for _, id := range frame.Removed {
		delete(w, id)
	}
	for i := range frame.Entities {
		delete(w, frame.Entities[i].ID)
	}
}

func replayInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "info FILE",
		Short: "Check every block of a file, and describe it",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return withRecording(args[0], func(reader *record.Reader) error { return replayInfo(command.OutOrStdout(), reader) })
		},
	}
}

func replayInfo(out io.Writer, reader *record.Reader) error {
	info, world, frames, most := reader.Info(), replayWorld[bool]{}, 0, 0
	err := replayFrames(reader, info.First, info.Last, func(frame *aether.StateFrame) error {
		world.forget(frame)
		for i := range frame.Entities {
			world[frame.Entities[i].ID] = true
		}
		delete(world, 0) // the resources
		frames, most = frames+1, max(most, len(world))
		return nil
	})
	if err != nil {
		return err
	}
	kind, state := "recording", "whole"
	if info.Saved {
		kind = "saved world"
	} else if info.Entity {
		kind = "saved entity"
	}
	if info.Viewer != 0 {
		kind += fmt.Sprintf(", made by player %d", info.Viewer)
	}
	if info.Cut {
		state = replayCut(info)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "kind      %s\nformat    version %d\nfile      %d bytes, %s\n", kind, info.Version, info.Bytes, state)
	fmt.Fprintf(&text, "ticks     %d to %d at %d a second (%v)\n", info.First, info.Last, info.TickRate, info.Duration().Round(time.Millisecond))
	fmt.Fprintf(&text, "frames    %d, of which %d are key frames\nentities  %d at most, %d at the end\n", frames, info.KeyFrames, most, len(world))
	for _, t := range info.Types {
		if t.Resource {
			fmt.Fprintf(&text, "resource  %s\n", replayName(t.Name))
		} else {
			fmt.Fprintf(&text, "component %s\n", replayName(t.Name))
		}
		describeReplayFields(&text, "  ", t.Fields)
	}
	for _, t := range info.EffectTypes {
		fmt.Fprintf(&text, "effect    %s\n", replayName(t.Name))
		describeReplayFields(&text, "  ", t.Fields)
	}
	_, err = io.WriteString(out, text.String())
	return err
}

func replayCut(info record.Info) string {
	return fmt.Sprintf("cut short: its last whole block ends at tick %d", info.Last)
}

// replayName keeps a file's text from reaching the terminal as control codes.
func replayName(name string) string {
	if quoted := strconv.Quote(name); name == "" || quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}

func describeReplayFields(text *strings.Builder, indent string, fields []aether.StateField) {
	for _, f := range fields {
		if text.WriteString(indent); f.Name != "" {
			text.WriteString(replayName(f.Name) + ": ")
		}
		text.WriteString(f.Kind.String())
		if f.Kind == aether.FieldFixed {
			fmt.Fprintf(text, ", step %.3g", 1/f.Scale)
		}
		text.WriteByte('\n')
		describeReplayFields(text, indent+"  ", f.Element)
	}
}

func replayDumpCommand() *cobra.Command {
	var (
		format   string
		from, to uint64
		columns  trackColumns
	)
	command := &cobra.Command{
		Use:   "dump FILE",
		Short: "Print a file as JSON lines, or as the track CSV that bench --track reads",
		Args:  cobra.ExactArgs(1),
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case format != "json" && format != "csv":
			return fmt.Errorf("--format is %q; use json or csv", format)
		case format == "json" && columns != (trackColumns{}):
			return errors.New("--position and --rotation choose the columns of a track; add --format csv")
		}
		return withRecording(args[0], func(reader *record.Reader) error {
			info, first, last := reader.Info(), aether.Tick(from), aether.Tick(to)
			if !command.Flags().Changed("to") {
				last = info.Last
			}
			if max(first, info.First) > min(last, info.Last) {
				return fmt.Errorf("--from and --to leave no tick; the file has %d to %d", info.First, info.Last)
			}
			if info.Cut {
				command.PrintErrln("aether: " + args[0] + " is " + replayCut(info))
			}
			out := bufio.NewWriter(command.OutOrStdout())
			if format == "csv" {
				return errors.Join(dumpTrack(out, reader, first, last, columns), out.Flush())
			}
			return errors.Join(replayFrames(reader, first, last, func(frame *aether.StateFrame) error { return dumpJSON(out, frame) }), out.Flush())
		})
	}
	flags := command.Flags()
	flags.StringVar(&format, "format", "json", "json or csv")
	flags.Uint64Var(&from, "from", 0, "start with the whole state at this `TICK` (default: the first)")
	flags.Uint64Var(&to, "to", 0, "end at this `TICK` (default: the last)")
	flags.StringVar(&columns.position, "position", "", "the `PATH` whose X, Y and Z are a track's, such as Transform.Position (default: the likeliest)")
	flags.StringVar(&columns.rotation, "rotation", "", "the `PATH` of a track's rotation, or none (default: the likeliest)")
	return command
}
