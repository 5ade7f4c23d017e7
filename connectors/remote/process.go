package remote

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// stopGrace is how long a process has to end after its stdin closes, and again
// after it is asked to.
const stopGrace = time.Second

// process is a child together with all that it starts. mcp-go's own would get
// our whole environment, and leave its children behind.
type process struct {
	cmd                   *exec.Cmd
	group                 *group
	stdin, stdout, stderr *os.File
	exited                chan struct{}
}

// startProcess makes its own pipes, because those of exec.Cmd close when the
// child exits, before its last words are read.
func startProcess(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeFiles(childIn, childOut, childErr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	p.stdin, p.stdout, p.stderr = stdin, stdout, stderr
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		p.group, err = startGroup(cmd)
	}
	if err != nil {
		closeFiles(stdin, stdout, stderr)
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // stop reports the status.
	}()
	return p, nil
}

// stop ends the whole group, gently at first, and returns how the child ended.
// The channels close once its stdout and stderr have been read to their ends.
func (p *process) stop(stdoutEnded, stderrEnded <-chan struct{}) error {
	closeFiles(p.stdin)
	awaitGracefully(p.exited)
	p.group.terminate()
	awaitGracefully(p.exited, stdoutEnded, stderrEnded)
	p.group.kill()
	_ = p.cmd.Process.Kill() // It may have left the group.
	<-p.exited
	closeFiles(p.stdout, p.stderr)
	return fmt.Errorf("the process ended (%s)", p.cmd.ProcessState)
}

// awaitGracefully waits for all the events, for stopGrace at most.
func awaitGracefully(events ...<-chan struct{}) {
	limit := time.After(stopGrace)
	for _, event := range events {
		select {
		case <-event:
		case <-limit:
			return
		}
	}
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
