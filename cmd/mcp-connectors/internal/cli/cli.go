// Package cli has the subcommands of mcp-connectors, one to a file.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcp-connectors/mcp-connectors/cmd/mcp-connectors/internal/config"
	"github.com/mcp-connectors/mcp-connectors/cmd/mcp-connectors/internal/host"
	"github.com/mcp-connectors/mcp-connectors/internal/visible"
)

// The exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitTemporary   = 4
	exitInterrupted = 130
)

// exitError gives an error a status other than exitUsage.
type exitError struct {
	status int
	error
}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitFailed, err}
}

const configVariable = "MCP_CONNECTORS_CONFIG"

// app holds the flags that all subcommands share.
type app struct {
	configPath string
	verbose    bool
}

// Run runs the command, and returns its exit status.
func Run(ctx context.Context, args []string) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal has its usual effect.

	root := newRoot()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		warn("interrupted")
		return exitInterrupted
	}
	warn("%v", err)
	exit, _ := errors.AsType[exitError](err)
	return cmp.Or(exit.status, exitUsage)
}

func newRoot() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "mcp-connectors",
		Short: "Serve many connectors and MCP servers as one",
		Long: `Serve GitHub, Google Drive and any existing MCP servers as one MCP server, shaped
and protected as one configuration file says. Without a file, list, call and
serve work on a built-in demo.`,
		Example: `  mcp-connectors list
  mcp-connectors call library_get-book id=b1
  mcp-connectors check --config tools.yaml
  mcp-connectors serve --config tools.yaml --listen localhost:8080`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().StringVarP(&a.configPath, "config", "c", "", "the configuration `file`, in YAML or JSON (default $"+configVariable+")")
	root.PersistentFlags().BoolVar(&a.verbose, "verbose", false, "log everything, upstreams' own output included")
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml", "json") // The flag exists.
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(a.serveCommand(), a.listCommand(), a.callCommand(), a.checkCommand(), a.lockCommand(),
		a.loginCommand(), a.logoutCommand(), newCommand())
	return root
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "(devel)" && build.Main.Version != "" {
		return build.Main.Version
	}
	return "devel"
}

// takes checks the number of arguments, and shows the usage if it is wrong.
func takes(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return fmt.Errorf("usage: %s; see `%s --help`", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}

// need says how a subcommand wants its host.
type need struct {
	// demo allows there to be no configuration.
	demo bool
	// http is as in host.Options.
	http bool
	// tool, if it names one of the file's connectors, spares building the others.
	tool string
	// logs is the least level that is logged without --verbose.
	logs slog.Level
}

// withHost loads the configuration, runs a subcommand on it, and ends whatever that started.
func (a *app) withHost(cmd *cobra.Command, n need, run func(*host.Host) error) error {
	if a.verbose {
		n.logs = slog.LevelDebug
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: n.logs}))
	slog.SetDefault(logger)
	opts := host.Options{HTTP: n.http, Version: version(), Logger: logger, Console: os.Stderr}

	var h *host.Host
	var err error
	switch path := cmp.Or(a.configPath, os.Getenv(configVariable)); {
	case a.configPath == "" && cmd.Flags().Changed("config"): // An unset shell variable must not select the demo.
		err = errors.New("--config is empty; give it a file")
	case path == "" && n.demo:
		h, err = host.Demo(cmd.Context(), opts)
	case path == "":
		err = fmt.Errorf("%s needs a configuration; name it with --config FILE", cmd.Name())
	default:
		var file *config.File
		if file, err = config.Load(path); err == nil {
			id, _, _ := strings.Cut(n.tool, "_")
			if i := slices.IndexFunc(file.Connectors, func(c config.Connector) bool { return c.MountedID() == id }); i >= 0 {
				file.Connectors = file.Connectors[i : i+1]
			}
			h, err = host.New(cmd.Context(), file, opts)
		}
	}
	if err != nil {
		return err
	}
	err = run(h)
	return errors.Join(err, failed(h.Close()))
}

// warn prints a line to stderr, with nothing in it that a terminal would obey.
func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, visible.Text(fmt.Sprintf(format, args...)))
}

// say is warn for stdout.
func say(format string, args ...any) error {
	_, err := fmt.Println(visible.Text(fmt.Sprintf(format, args...)))
	return failed(err)
}
