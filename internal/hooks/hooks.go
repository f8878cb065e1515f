// Package hooks makes hooks of other programs: commands, which run once for each
// event, and plugins, which stay and speak JSON-RPC. Neither is confined.
//
// Of core it imports only the vocabulary.
package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/core/hook"
)

const (
	maxOutput = 1 << 20 // bytes of a command's stdout, or of a plugin's line
	maxStderr = 8 << 10 // bytes that are kept, from the end
)

var errTooLong = fmt.Errorf("it printed over %d MiB; have it print less", maxOutput>>20)

// Spec is a hook as the user wrote it.
type Spec struct {
	Name    string
	On      []hook.Point
	Tools   []string
	Command string // a line of shell, run in the workspace
	Timeout time.Duration
	Plugin  bool
}

// Set keeps the plugins of every workspace. It is safe for concurrent use.
type Set struct {
	Environ func() []string // called when a program starts

	mu      sync.Mutex
	plugins map[string]map[identity]*plugin // by workspace
}

type identity struct{ name, command string }

// For returns a workspace's hooks, and starts nothing. It ends those of the
// workspace's plugins that specs no longer has, as when trust is taken back.
func (s *Set) For(workspace string, specs []Spec) (hooks []hook.Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was, now := s.plugins[workspace], map[identity]*plugin{}
	for _, spec := range specs {
		program := program{spec.Name, spec.Command, workspace, s.Environ}
		run := program.run
		if spec.Plugin {
			id := identity{spec.Name, spec.Command}
			now[id] = cmp.Or(now[id], was[id])
			if now[id] == nil {
				now[id] = &plugin{program: program, now: time.Now}
			}
			run = now[id].call
		}
		for i, point := range spec.On {
			if !slices.Contains(spec.On[:i], point) {
				hooks = append(hooks, hook.Hook{
					Name:      spec.Name,
					On:        point,
					Tools:     spec.Tools,
					Timeout:   spec.Timeout,
					Run:       run,
					NoRecords: true, // no program is sent them
				})
			}
		}
	}
	for id, p := range was {
		if now[id] == nil {
			go p.retire()
		}
	}
	if s.plugins == nil {
		s.plugins = map[string]map[identity]*plugin{}
	}
	s.plugins[workspace] = now
	return hooks
}

// parseReply refuses a field that hook.Reply does not have, since it may be a misspelt "deny".
func parseReply(data []byte) (reply hook.Reply, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&reply)
	if err == nil {
		if _, end := decoder.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("more follows the object")
		}
	} else if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		err = errors.New("a value has the wrong type")
	}
	if err != nil {
		return hook.Reply{}, fmt.Errorf(`its reply cannot be read (%s); it must be one JSON object, `+
			`with text under any of "deny", "tell" and "notice"`, strings.TrimPrefix(err.Error(), "json: "))
	}
	return reply, nil
}

// exitError says how a program ended, from what Wait returned and what the program last printed.
func exitError(code int, err error, printed string) error {
	how := fmt.Sprintf("it exited with %d", code)
	if err != nil {
		how = "it ended by " + err.Error()
	}
	if printed != "" {
		how += ": " + printed
	}
	return errors.New(how)
}
