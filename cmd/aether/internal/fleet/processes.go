//go:build !js

package fleet

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// processes are the children, numbered in the order of their starts, and all that they have said.
type processes struct {
	command func() *exec.Cmd
	all     []*process

	mu     sync.Mutex
	events []event
	// failure is the first end that nobody asked for.
	failure error
}

type process struct {
	cmd    *exec.Cmd
	input  io.Writer
	killed bool
	done   chan struct{}
}

func (ps *processes) start(r role) error {
	p, number := &process{cmd: ps.command(), done: make(chan struct{})}, len(ps.all)
	// The user's own cluster and certificates are no part of the run.
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "AETHER_") })
	output, err := p.cmd.StdoutPipe()
	if err == nil {
		p.input, err = p.cmd.StdinPipe()
	}
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return err
	}
	ps.all = append(ps.all, p)
	go func() {
		defer close(p.done)
		for lines := json.NewDecoder(output); ; {
			e := event{node: number}
			if lines.Decode(&e) != nil {
				break
			}
			ps.mu.Lock()
			ps.events = append(ps.events, e)
			ps.mu.Unlock()
		}
		err := p.cmd.Wait()
		ps.mu.Lock()
		defer ps.mu.Unlock()
		if !p.killed && ps.failure == nil {
			ps.failure = fmt.Errorf("a process of the cluster ended by itself: %w", err)
		}
	}()
	return json.NewEncoder(p.input).Encode(r)
}

// said returns the events so far, which never change, and any failure.
func (ps *processes) said() ([]event, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.events, ps.failure
}

// tell sends a command to those that live.
func (ps *processes) tell(line string, to []*process) {
	for _, p := range to {
		_, _ = fmt.Fprintln(p.input, line)
	}
}

func (ps *processes) kill(victims ...*process) {
	ps.mu.Lock()
	for _, p := range victims {
		p.killed = true
		_ = p.cmd.Process.Kill() // it may have been killed before
	}
	ps.mu.Unlock()
	for _, p := range victims {
		<-p.done
	}
}
