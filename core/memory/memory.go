// Package memory keeps notes from one session to the next: a SQLite file for each
// namespace, the tools and the hook that reach it, and the consolidation that fills it.
//
// Memory.Plug is where it meets the loop. No file stays open between two operations, so processes share
// nothing but what is on disk. It imports no model client and no settings. It serves tenon's own programs,
// and may change.
package memory

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/internal/durable"
	"github.com/tenon/tenon/permissions/secret"
)

const maxAudit = 4 << 20 // bytes, at which the log makes way for a new one

// Options is what the settings say in one workspace.
type Options struct {
	Name        string // of the namespace, and safe as a file's name
	Embedding   string // the embedding model, if any
	Consolidate bool
}

// Memory is every namespace in a folder. Its fields are set before its first use,
// and from then on it is safe for concurrent use.
type Memory struct {
	Dir     string
	Host    *core.Host
	Options func(workspace string) (Options, error)
	Model   func(name string) (model.Model, error)
	// Local reports whether a model's server may take one request at a time, so that ours would hold up a turn's.
	Local   func(name string) bool
	Embed   func(ctx context.Context, name string, texts []string) ([][]float32, error)
	Secrets *secret.Masker
	Log     *slog.Logger
	DryRun  bool

	mu               sync.Mutex
	timer            *time.Timer        // of the next sweep, if one is due
	cancelLocal      context.CancelFunc // ends the request that a local model is working on
	embedPausedUntil time.Time          // until when no turn waits for the embedding server
	warned           sync.Map           // the problems that the user has been told of
}

// Plug gives a project the hook that tells each turn its notes or, if memory is not on there, takes
// the tools out. The project must have its Tools. Options is called once in a turn.
func (m *Memory) Plug(project *core.Project, on bool, options func() Options) {
	if on {
		project.Hooks = append(project.Hooks, m.hook(options))
		return
	}
	arrange := project.Tools
	project.Tools = func(tools []*tool.Tool) []*tool.Tool { return arrange(tool.Without(tools, rememberTool, recallTool)) }
}

// audit adds a line to the log. It never holds a note's text, which must be gone once it is forgotten.
func (m *Memory) audit(name, format string, args ...any) {
	path := filepath.Join(m.Dir, "audit.log")
	if info, err := os.Stat(path); err == nil && info.Size() > maxAudit {
		_ = os.Rename(path, path+".1") // or else it grows on
	}
	what := safeLine(m.Secrets.Mask(fmt.Sprintf(format, args...)))
	if err := durable.AppendLine(path, time.Now().UTC().Format(time.RFC3339)+" "+name+" "+what); err != nil {
		m.Log.Warn("memory: the audit log lacks a line", "line", what, "error", err)
	}
}

// within gives up waiting for f when ctx ends or the timeout is over, and leaves it to finish.
func within[T any](ctx context.Context, timeout time.Duration, f func() (T, error)) (T, error) {
	ctx, cancel := awake.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
	defer cancel()
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	}
}

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("no answer came within %s", time.Duration(e))
}
