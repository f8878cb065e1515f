package memory

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/hook"
)

const (
	hookName = "memory"
	offline  = "offline" // the router, which can use no notes

	maxNotesPerTurn = 3
	minMatch        = 0.35 // of a note that a turn is told

	embedTimeout = 400 * time.Millisecond // how long a turn waits for the embedding server
	turnTimeout  = 600 * time.Millisecond // and for all that memory does
	embedPause   = time.Minute            // after the server was late or failed
)

// hook tells a turn the notes that bear on its prompt, and enrols it for consolidation.
func (m *Memory) hook(options func() Options) hook.Hook {
	run := func(ctx context.Context, e hook.Event) (hook.Reply, error) {
		if e.Turn.Model == offline {
			return hook.Reply{}, nil
		}
		o := options()
		st := m.Store(o)
		m.freeLocalModel()
		if o.Consolidate {
			if err := m.enrol(e.Session, e.Turn, o.Name); err != nil {
				m.Log.Warn("memory: this turn will not be consolidated", "error", err)
			}
			m.scheduleSweep(firstSweep)
		}
		if !st.exists() {
			return hook.Reply{}, nil
		}
		reply, err := within(ctx, turnTimeout, func() (hook.Reply, error) { return st.notesFor(ctx, e.Prompt, e.Turn) })
		if _, late := errors.AsType[timeoutError](err); late {
			m.Log.Info("memory: the turn goes on without notes", "error", err)
		} else if err != nil && ctx.Err() == nil {
			reply.Notice = m.warnOnce(o.Name, "Going on without notes: "+err.Error()+".")
		}
		return reply, nil
	}
	return hook.Hook{Name: hookName, On: hook.TurnStart, ReadOnly: true, NoRecords: true, Run: run}
}

// notesFor finds the notes that fit a prompt and that the model does not have before it.
func (st Store) notesFor(ctx context.Context, prompt string, turn hook.Turn) (reply hook.Reply, err error) {
	found, err := st.search(ctx, prompt, maxNotesPerTurn, func() ([]float32, error) { return st.embedPrompt(ctx, prompt) })
	if err != nil {
		return reply, err
	}
	_, late := errors.AsType[timeoutError](found.EmbedErr)
	if found.EmbedErr != nil && !late && ctx.Err() == nil {
		reply.Notice = st.m.warnOnce(st.Embedding, st.ByWordsAlone(found.EmbedErr))
	}
	known := knownNotes(turn)
	notes := slices.DeleteFunc(found.Notes, func(n Note) bool {
		return n.Match < minMatch || strings.Contains(known, ": "+escapeTags(n.Text)+"\n")
	})
	if len(notes) > 0 {
		reply.Tell = formatNotes(notes)
	}
	go func() { // the turn waits for neither, and an exit that cuts them loses nothing
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		st.touch(ctx, notes)
		if found.embedded {
			_ = st.embedMissing(ctx) // the next search tries again, and tells
		}
	}()
	return reply, nil
}

// knownNotes holds each note that the model still has before it, after ": " and before a line's end.
func knownNotes(turn hook.Turn) string {
	var known strings.Builder
	for _, told := range turn.Told {
		known.WriteString(told.Text + "\n")
	}
	for _, c := range turn.Calls {
		var args struct{ Text string }
		switch {
		case c.Tool == recallTool && c.Result != nil:
			known.WriteString(c.Result.Text + "\n")
		case c.Tool == rememberTool && json.Unmarshal([]byte(c.Args), &args) == nil:
			known.WriteString(": " + escapeTags(safeLine(args.Text)) + "\n")
		}
	}
	return known.String()
}

// embedPrompt spares the turns that follow a server that is down or slow.
func (st Store) embedPrompt(ctx context.Context, prompt string) ([]float32, error) {
	st.m.mu.Lock()
	paused := time.Now().Before(st.m.embedPausedUntil)
	st.m.mu.Unlock()
	if paused || strings.TrimSpace(prompt) == "" {
		return nil, nil
	}
	vector, err := st.embedQuery(ctx, prompt, embedTimeout)
	if err != nil && ctx.Err() == nil {
		st.m.Log.Info("memory: the prompt has no vector", "error", err)
		st.m.mu.Lock()
		st.m.embedPausedUntil = time.Now().Add(embedPause)
		st.m.mu.Unlock()
	}
	return vector, err
}

// warnOnce returns words the first time that a process has a problem with the subject, and then nothing.
func (m *Memory) warnOnce(subject, words string) string {
	if _, again := m.warned.LoadOrStore(subject, true); again {
		return ""
	}
	return words
}
