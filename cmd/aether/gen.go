package main

import (
	"github.com/spf13/cobra"

	"github.com/aethernet-go/aether/cmd/aether/internal/gen"
)

func genCommand() *cobra.Command {
	options := gen.Options{Dir: "."}
	command := &cobra.Command{
		Use:   "gen [directory]",
		Short: "Check a package's net tags, and write typed code for its types",
		Example: `  //go:generate go tool aether gen
  aether gen --type Ship,Controls ./game
  aether gen --check`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				options.Dir = args[0]
			}
			return gen.Run(options)
		},
	}
	command.Flags().StringSliceVar(&options.Types, "type", nil, "the types to write code for (default: every struct with a net tag)")
	command.Flags().StringVar(&options.Output, "output", gen.DefaultOutput, "the file to write, in the package's directory")
	command.Flags().BoolVar(&options.Check, "check", false, "write nothing, and fail if the file is stale")
	return command
}
