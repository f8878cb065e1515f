package effect

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
)

// Inspect implements driver.Effects. What it cannot find out, it leaves out.
func (s *Session) Inspect(state *machine.State, stop *machine.Stop) {
	var declared []event.Change
	for _, c := range state.Pending() {
		if c.Acted() {
			declared = append(declared, c.Action.Changes...)
		}
	}
	if len(declared) == 0 && state.Checkpoint == nil {
		return
	}
	child.AwaitLease(s.lease()) // what a dying command changes after this look could never be undone
	env, err := s.Env()
	if err != nil {
		return
	}
	stop.Found = map[string]string{}
	for _, change := range declared {
		place, err := env.Place(change.Path)
		if err != nil {
			continue
		}
		env.tidy(change)
		file, err := tool.ReadDisk(place)
		if err == nil && state.Checkpoint != nil {
			err = s.Journal.Checkpoints().Put(context.Background(), file.Data)
		}
		if err == nil {
			stop.Found[change.Path] = file.Hash()
		}
	}
	if state.Checkpoint != nil {
		observed := s.changesSince(context.Background(), env, *state.Checkpoint, declared, state.SecretPaths())
		observed.Late = stop.End.Reason == event.Interrupted
		stop.Observed = &observed
	}
}

// lease is locked while a call of this session runs a program.
func (s *Session) lease() string { return filepath.Join(s.Journal.Dir(), "lease") }

// tidy removes what a change leaves around its file: the temporary file of a write
// that was cut, and the folders that were made for it, if they are empty.
func (env Env) tidy(change event.Change) {
	if place, err := env.Place(change.Path); err == nil {
		place.Sweep()
	}
	for _, made := range slices.Backward(change.MadeFolders()) {
		if folder, err := env.Place(made.Path); err == nil {
			_ = folder.RemoveDir() // it may be in use, or never have been made
		}
	}
}
