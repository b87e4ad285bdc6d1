// Command aether is the tool that comes with the Aether library.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

func main() {
	if err := rootCommand().ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "aether:", strings.TrimPrefix(err.Error(), "aether: "))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "aether",
		Short:         "Tools for multiplayer games built on Aether",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, command.CommandPath()+" --help")
	})
	root.AddCommand(
		benchCommand(),
		loadCommand(),
		replayCommand(),
		genCommand(),
		tokenCommand(),
		hubCommand(),
	)
	return root
}
