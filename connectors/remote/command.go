package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// command is an upstream that is a child process.
type command struct{ opts *Options }

func (command) close() {}

// connect begins with the legacy handshake. A modern server refuses it cleanly,
// whereas a legacy one may ignore server/discover or even exit on it.
func (c command) connect(ctx context.Context, s *session) (wait func() error, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	cmd := exec.Command(c.program(), c.opts.Command[1:]...)
	cmd.Dir, cmd.Env = c.opts.Dir, c.environment(s.token)
	child, err := startProcess(cmd)
	if err != nil {
		return nil, fmt.Errorf("the command cannot be started: %w", err)
	}
	out := newOutput(s, child)
	t := stdioTransport{transport.NewIO(out, requestPipe{child.stdin}, nil)}
	var exit error
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		select {
		case <-s.ctx.Done():
		case <-child.exited:
		case <-out.stdoutEnded:
		}
		s.retired.Store(true)
		exit = child.stop(out.stdoutEnded, out.stderrEnded)
		s.end(exit)
		_ = t.Close() // Its pipes are closed already.
	}()

	err = s.handshake(ctx, t, client.WithDiscoverTimeout(-1), mcp.LATEST_LEGACY_PROTOCOL_VERSION)
	if errors.Is(err, errGone) {
		<-ctx.Done() // The process is ending, and its status and last words say more.
	}
	return func() error { <-stopped; return exit }, err
}

// program looks in a configured PATH first, as a shell would.
func (c command) program() string {
	name := c.opts.Command[0]
	if filepath.Base(name) == name {
		for _, dir := range filepath.SplitList(c.opts.Env["PATH"]) {
			if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
				return found
			}
		}
	}
	return name
}

// inherited names the variables that launchers such as npx, uvx and docker need
// to find their files and the network.
const inherited = `PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LC_ALL LC_CTYPE
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
	APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES
	SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR`

func (c command) environment(token credential.Secret) []string {
	env := []string{} // Nil would pass on all of ours.
	for name := range strings.FieldsSeq(inherited) {
		value, set := os.LookupEnv(name)
		holdsPassword := strings.HasSuffix(strings.ToUpper(name), "_PROXY") && strings.Contains(value, "@")
		if set && !holdsPassword {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.opts.Env)) {
		env = append(env, name+"="+c.opts.Env[name])
	}
	if !token.IsZero() {
		env = append(env, c.opts.CredentialEnv+"="+token.Reveal())
	}
	return env
}

// stdioTransport is mcp-go's, with errors that say what became of the request.
type stdioTransport struct{ *transport.Stdio }

func (t stdioTransport) SendRequest(ctx context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	response, err := t.Stdio.SendRequest(ctx, req)
	switch {
	case errors.Is(err, transport.ErrTransportClosed):
		return nil, mark(errors.New("the process ended before it answered"), errGone)
	case err == nil && response.Error != nil && response.Error.Code == oversizeCode:
		return nil, transport.ErrMessageTooLarge
	}
	return response, err
}

// requestPipe is a child's stdin. A line that was not written whole has not run.
type requestPipe struct{ io.WriteCloser }

func (p requestPipe) Write(line []byte) (int, error) {
	n, err := p.WriteCloser.Write(line)
	if err != nil {
		err = mark(mark(err, errGone), errNotRun)
	}
	return n, err
}
