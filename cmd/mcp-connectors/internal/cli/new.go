package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcp-connectors/mcp-connectors/cmd/mcp-connectors/internal/scaffold"
)

func newCommand() *cobra.Command {
	var opts scaffold.Options
	cmd := &cobra.Command{
		Use:   "new ID",
		Short: "Start a connector of your own",
		Long: `Write a Go module into the folder ID: a connector with one typed REST tool, its
contract test and a README. If any of its files exists, nothing is written.

A released command makes the module require that release. One built from a
checkout points the module at that checkout, with a replace directive.`,
		Example: `  mcp-connectors new acme-crm
  mcp-connectors new acme-crm --module github.com/acme/mcp-connector-acme-crm`,
		Args: takes(cobra.ExactArgs(1)), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			opts.ID = args[0]
			module, err := scaffold.New(opts)
			if err != nil {
				return err
			}
			if err := module.Write(opts.ID); err != nil {
				return failed(err)
			}
			next := "  cd " + opts.ID + "\n"
			if module.Replace == "" && module.Version == scaffold.Unreleased {
				next += fmt.Sprintf("  go mod edit -replace %s=PATH/TO/ITS/CHECKOUT\n", scaffold.Library)
			}
			return say("Wrote the module %s into %s. Next:\n\n%s  go mod tidy\n  go test ./...", module.Path, opts.ID, next)
		},
	}
	cmd.Flags().StringVar(&opts.Module, "module", "", "the module's `path` (default mcp-connector-ID)")
	cmd.Flags().StringVar(&opts.Replace, "replace", "", "build against the checkout of mcp-connectors in this `folder`")
	_ = cmd.MarkFlagDirname("replace") // The flag exists.
	return cmd
}
