package effect

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/checkpoint"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

// A command, a hook or another program's tool declares no changes, so they are observed: a checkpoint before the work,
// and a look at the workspace after it.

const (
	toldNoCheckpoints = "No checkpoint can be taken, so /undo cannot take back what commands change, and auto mode " +
		"asks before each. The cause: %s."
	toldDropped = "The checkpoints of this project outgrew their budget, so the oldest were dropped. " +
		"Those turns can no longer be undone."
)

// coverage is what the session knows of its checkpoints.
type coverage struct {
	tried   bool
	problem error // why the last could not be taken
}

// watch is a checkpoint that waits for its Observed. The zero value watches nothing.
type watch struct {
	session    *Session
	task       *driver.Task
	env        Env
	checkpoint event.Checkpoint
}

// startWatch takes a checkpoint and journals it, or that it could not. After an error the work would not be observed.
func (s *Session) startWatch(ctx context.Context, task *driver.Task, env Env) (watch, error) {
	s.Board().BeginCommand(namedWrites(env, task.Call.Action))
	taken, err := s.takeCheckpoint(ctx, task, env)
	if err != nil {
		taken = event.Checkpoint{}
	}
	taken.Call = task.Call.ID
	if err := errors.Join(err, task.Commit(ctx, taken)); err != nil {
		return watch{session: s}, err
	}
	return watch{s, task, env, taken}, nil
}

// finish journals what has changed, without the paths that a call has declared. It does so even if the work was stopped.
func (w watch) finish(ctx context.Context, declared []event.Change) event.Observed {
	if w.session == nil {
		return event.Observed{}
	}
	if w.checkpoint.Files == "" { // none could be taken
		w.session.Board().EndUnseen()
		return event.Observed{}
	}
	var secretPaths map[string]bool
	w.session.Driver.Read(func(state *machine.State) { secretPaths = state.SecretPaths() })
	observed := w.session.changesSince(context.WithoutCancel(ctx), w.env, w.checkpoint, declared, secretPaths)
	w.task.Post(observed)
	return observed
}

// watchHooks has run call hooks between a checkpoint and its Observed. They run even if no checkpoint can be taken.
func (s *Session) watchHooks(ctx context.Context, h hookRunner, env Env, run func()) {
	var w watch
	if h.mayChange() {
		w, _ = s.startWatch(ctx, h.task, env) // the user has been told of a failure
	}
	run()
	w.finish(ctx, nil)
}

// mayChange reports whether a call is one that runs alone because it may change something. No other is observed.
func mayChange(task *driver.Task, action event.Action) bool {
	return action.Risk != permissions.Read && !task.Call.Parallel
}

// canCheckpoint reports whether commands can be undone. The first time, it finds out by taking a checkpoint.
func (s *Session) canCheckpoint(ctx context.Context, task *driver.Task, env Env) bool {
	known := s.lastCoverage()
	if known.tried {
		return known.problem == nil
	}
	_, err := s.takeCheckpoint(ctx, task, env)
	return err == nil
}

func (s *Session) lastCoverage() coverage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.coverage
}

// takeCheckpoint tells the user when checkpoints begin to fail.
func (s *Session) takeCheckpoint(ctx context.Context, task *driver.Task, env Env) (event.Checkpoint, error) {
	was := s.lastCoverage()
	if errors.Is(was.problem, checkpoint.ErrTooLarge) { // finding that out again would take long
		return event.Checkpoint{}, was.problem
	}
	s.trim(ctx, task)

	var taken event.Checkpoint
	var askGit sync.WaitGroup
	askGit.Go(func() { taken.Head = env.Head(ctx) })
	files, err := s.Journal.Checkpoints().Take(ctx, env.covered())
	askGit.Wait()
	if ctx.Err() != nil {
		return taken, ctx.Err()
	}
	taken.Files = files

	s.mu.Lock()
	s.coverage = coverage{tried: true, problem: err}
	s.mu.Unlock()
	if err != nil && was.problem == nil {
		task.Post(event.Notice{Text: fmt.Sprintf(toldNoCheckpoints, markdown.Escape(s.Clean(err.Error())))})
	}
	return taken, err
}

// trim keeps the store within its budget. If that fails, so will the write that follows, which reports it.
func (s *Session) trim(ctx context.Context, task *driver.Task) {
	if dropped, _ := s.Journal.Checkpoints().Trim(ctx); dropped {
		task.Post(event.Notice{Text: toldDropped})
	}
}

func (env Env) covered() checkpoint.Workspace {
	w := env.Workspace
	return checkpoint.Workspace{Jail: w.Jail, Environ: w.Environ, Withhold: w.Secrets.HoldsLogin}
}

// Head is where git's HEAD is now, or zero with no repository.
func (env Env) Head(ctx context.Context) event.Head { return env.covered().Head(ctx) }
