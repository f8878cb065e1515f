// Package effect does the work that a session's machine owes: it calls the model, prepares and runs
// calls, and runs hooks. Each piece runs on a goroutine of its own, and gives back an input.
//
// It decides nothing that the journal records. It may import the driver, but not the door in package core.
package effect

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/instructions"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/llm"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/neighbor"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/sandbox"
	"github.com/tenon/tenon/permissions/secret"
)

const maxSystem = 1 << 20 // bytes in a system prompt

// Host is what the effects of all sessions share. It is core.Config with the defaults filled in.
type Host struct {
	Model        func(name string) (model.Model, error)
	Models       func(ctx context.Context, current string) []string
	Tools        []*tool.Tool
	UsableTools  func() []*tool.Tool // those of Tools that can work on this machine
	Project      func(workspace string, dirs ...string) (Project, error)
	Grant        func(workspace string, rules []string) error
	Checkout     func(workspace string) event.Checkout // nil if sessions do not know of each other
	Compacted    func(session string)
	DryRun       bool
	Instructions string
	Folders      jail.Folders
	Environ      func() []string
	Secrets      *secret.Masker
	Log          *slog.Logger
}

// Clean makes text from outside fit for the journal.
func (h *Host) Clean(s string) string { return h.Secrets.Mask(text.Escape(s)) }

// CheckSettings refuses a change that no session may have, and masks what it keeps.
func (h *Host) CheckSettings(was event.Settings, now *event.Settings) error {
	if len(now.System) > maxSystem {
		return fmt.Errorf("the system prompt is over the limit of %d MiB; shorten it", maxSystem>>20)
	}
	now.System = h.Clean(now.System)
	if _, err := permissions.ParseMode(string(now.Mode)); err != nil {
		return err
	}
	if now.Model != was.Model {
		if _, err := h.Model(now.Model); err != nil {
			return err
		}
	}
	if len(now.Dirs) > 0 && !slices.Equal(now.Dirs, was.Dirs) {
		if _, err := jail.New(jail.Folders{Roots: now.Dirs}); err != nil {
			return err
		}
	}
	return event.CheckEffort(now.Effort)
}

// Session does the effects of one session. It is safe for concurrent use.
type Session struct {
	*Host
	Driver  *driver.Driver
	Journal *journal.Journal // only for its ID and its blobs; the driver writes the records
	Editor  tool.Editor      // nil if files are only on disk
	Source  tool.Source      // of more tools, or nil

	resources tool.Resources
	sandboxed sandbox.Session
	quirks    llm.Quirks
	openBoard sync.Once
	board     *neighbor.Board
	waitHooks waitHooks
	controls  sync.Map // by ID, the tool.Controls of each background command that runs

	mu           sync.Mutex
	env          Env                   // as last worked out
	plans        map[int]preparedCall  // by call: what was judged, and so what will run
	tokens       map[int][]model.Token // by agent: those of its last reply
	noticed      []string              // the project's notices that have been given
	approved     []permissions.Grant   // for requests, until the session is closed
	coverage     coverage
	lastFound    instructions.Found
	firstCommand time.Time // when this turn first came to a call that changes what it does not name
}

// Run implements driver.Effects.
func (s *Session) Run(ctx context.Context, task *driver.Task) machine.Input {
	switch task.Work {
	case machine.CallModel:
		return s.callModel(ctx, task)
	case machine.Prepare:
		return s.prepare(ctx, task)
	case machine.Run:
		return s.runCall(ctx, task)
	case machine.AskAgain:
		return s.askAgain(task)
	case machine.RunEndHooks:
		return s.turnEnd(ctx, task)
	}
	return failure(fmt.Errorf("there is no effect for the work %d", task.Work))
}

// failure is the input by which an effect ends the turn. Its error names the next command, since no front end does.
func failure(err error) machine.Input {
	return event.End{Reason: event.Failed, Error: err.Error() + "; once that is mended, send /continue"}
}

// read calls f with the state of the agent that a task is for, unless that is no longer at work.
func (s *Session) read(task *driver.Task, f func(*machine.State)) (atWork bool) {
	s.Driver.Read(func(state *machine.State) {
		if own := state.Within(task.Agent); own != nil {
			atWork = true
			f(own)
		}
	})
	return atWork
}

// Close ends all that the session has started.
func (s *Session) Close() {
	s.waitHooks.stop()
	s.resources.Close()
	s.sandboxed.Close() // after the commands that use it
	s.leaveBoard()
	if s.Source != nil {
		s.Source.Close()
	}
}
