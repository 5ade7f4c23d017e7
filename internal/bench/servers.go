package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
	"github.com/mcp-connectors/mcp-connectors/internal/bench/load"
)

// role is the part that a server plays in a comparison.
type role int

const (
	subject  role = iota // This library, as the workload sets it up.
	peer                 // Another library.
	baseline             // This library without the feature that the workload is about.
	floor
)

// server is a program that a workload runs against.
type server struct {
	name string
	role role
	// program is a folder or, for Node, a file under servers/.
	program    string
	legacyOnly bool

	// The rest is for the program gateway.
	relays, needsIssuer bool
	credential          string
}

// libraries returns the servers of every workload that names none of its own.
func libraries() []server {
	return []server{
		ours(subject, "ours"), mcpGo(),
		{name: "go-sdk", role: peer, program: "gosdk"},
		{name: "ts-v1", role: peer, program: "typescript/v1.mjs", legacyOnly: true},
		{name: "ts-v2", role: peer, program: "typescript/v2.mjs"},
		{name: "floor", role: floor, program: "floor"},
	}
}

func ours(as role, name string) server { return server{name: name, role: as, program: "ours"} }

func mcpGo() server { return server{name: "mcp-go", role: peer, program: "mcpgo"} }

func (s server) onNode() bool { return strings.HasSuffix(s.program, ".mjs") }

func (s server) speaks(c cell) bool {
	if c.transport == launch.InProcess {
		return !s.onNode() && s.role != floor
	}
	return !s.legacyOnly || c.era == launch.Legacy
}

// workshop builds and starts servers. It is used from the module's folder.
type workshop struct {
	// bin is kept between runs, so that only what has changed is linked again.
	bin, source, node string
	// profiles is the folder for CPU profiles of the subject, if any are wanted.
	profiles string
}

func build(ctx context.Context, cells []cell, profiles string) (*workshop, error) {
	module, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	w := &workshop{bin: filepath.Join(module, "../../.cache/bench"), source: filepath.Join(module, "servers")}
	if profiles != "" {
		if w.profiles, err = filepath.Abs(profiles); err != nil {
			return nil, err
		}
		if err := os.MkdirAll(profiles, 0o755); err != nil {
			return nil, err
		}
	}
	var packages []string
	needsNode := false
	for _, c := range cells {
		for _, s := range c.servers {
			if s.onNode() {
				needsNode = true
			} else if packages = append(packages, "./servers/"+s.program); s.relays {
				packages = append(packages, "./servers/ours")
			}
		}
	}
	if len(packages) > 0 {
		slices.Sort(packages)
		args := append([]string{"build", "-buildvcs=false", "-o", w.bin + "/"}, slices.Compact(packages)...)
		if _, err := output(ctx, "go", args...); err != nil {
			return nil, err
		}
	}
	if !needsNode {
		return w, nil
	}
	if w.node, err = exec.LookPath("node"); err != nil {
		return nil, fmt.Errorf("the TypeScript peers need Node 22 or later; install it, or leave them out with -servers: %w", err)
	}
	if _, err = os.Stat("node_modules"); errors.Is(err, fs.ErrNotExist) {
		_, err = output(ctx, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	}
	return w, err
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// instance is a started server, with a folder and any helpers of its own.
type instance struct {
	process *load.Process
	client  load.Client
	// cleanUps run in reverse.
	cleanUps []func()
}

// start returns a server that has been greeted and is ready for the cell's job.
func (w *workshop) start(c cell, s server, requests []load.Request) (_ *instance, err error) {
	in := new(instance)
	defer func() {
		if err != nil {
			err = in.fail(err)
		}
	}()
	dir, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return nil, err
	}
	in.cleanUps = append(in.cleanUps, func() { _ = os.RemoveAll(dir) })

	args := w.command(c, s)
	switch {
	case s.role == floor:
		if err := writeResults(filepath.Join(dir, "results"), requests); err != nil {
			return nil, err
		}
		args = append(args, "--results", "results")
	case s.role == subject && w.profiles != "":
		args = append(args, "--cpuprofile", filepath.Join(w.profiles, strings.ReplaceAll(c.String(), " ", "-")+".pprof"))
	}
	if s.relays {
		upstream, err := w.upstream(in, c, dir)
		if err != nil {
			return nil, err
		}
		args = append(args, "--upstream", upstream)
	}
	var login *issuer
	if s.needsIssuer {
		login = startIssuer()
		in.cleanUps = append(in.cleanUps, login.close)
	}
	in.process, err = load.Start(c.transport, dir, func(origin string) []string {
		if login != nil {
			return append(args, "--issuer", login.URL, "--origin", origin, "--credential", s.credential)
		}
		return args
	})
	if err != nil {
		return nil, err
	}
	in.cleanUps = append(in.cleanUps, func() { in.process.Stop() })

	job := load.Job{Era: c.era, Requests: requests, InFlight: c.inFlight, NoGreeting: s.role == floor}
	if login != nil && c.transport == launch.HTTP {
		if job.Tokens, err = login.signIn(in.process.Origin, requests[0].Call, s.credential == "grant"); err != nil {
			return nil, err
		}
	}
	if in.client, err = load.Connect(in.process, job); err != nil {
		return nil, err
	}
	in.cleanUps = append(in.cleanUps, in.client.Close)
	return in, nil
}

func (w *workshop) command(c cell, s server) []string {
	program := []string{filepath.Join(w.bin, s.program)}
	if s.onNode() {
		program = []string{w.node, filepath.Join(w.source, s.program)}
	}
	return append(program, launch.Setup{Transport: c.transport, Era: c.era, Searches: c.searches}.Args()...)
}

// upstream returns the program that a relay is to run, or the URL that it is to call.
func (w *workshop) upstream(relay *instance, c cell, dir string) (string, error) {
	args := w.command(c, ours(baseline, ""))
	if c.transport == launch.Stdio {
		return args[0], nil
	}
	upstream, err := load.Start(c.transport, dir, func(string) []string { return args })
	if err != nil {
		return "", err
	}
	relay.cleanUps = append(relay.cleanUps, func() { upstream.Stop() })
	return upstream.Origin + "/mcp", nil
}

func writeResults(path string, requests []load.Request) (err error) {
	results := make([][]byte, len(requests))
	for i, request := range requests {
		if results[i], err = request.Want.Result(); err != nil {
			return err
		}
	}
	return os.WriteFile(path, bytes.Join(results, []byte("\n")), 0o600)
}

func (in *instance) stop() {
	for _, cleanUp := range slices.Backward(in.cleanUps) {
		cleanUp()
	}
	in.cleanUps = nil
}

// fail stops the server, and adds to err whatever it had to say.
func (in *instance) fail(err error) error {
	in.stop()
	if in.process != nil && in.process.Stop() != "" {
		return fmt.Errorf("%w\nThe server said:\n%.4000s", err, in.process.Stop())
	}
	return err
}
