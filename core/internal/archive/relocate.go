package archive

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// relocator moves records to their new workspace. Tenon acts on some of their paths
// without the gate, so each type of record that has such a path needs a case in relocate.
type relocator struct {
	jail     *jail.Jail
	from     string          // the workspace that they were made in
	checkout event.Checkout  // of the new one
	unmasked map[string]bool // the blobs that came along, and hold no mask
	lost     bool            // some change cannot be undone or redone here
}

func (m *relocator) relocate(records []event.Record) (notes []string) {
	for i, r := range records {
		switch b := r.Body.(type) { // every type of record
		case event.Settings, event.Title, event.Prompt, event.Steer, event.Continue, event.End, event.Command,
			event.CommandEnd, event.Text, event.Retry, event.Reply, event.Answer, event.Start, event.Output, event.Notice,
			event.Nudge, event.Compacted, event.Spent, event.Hooking, event.Hooked, event.Checkpoint, event.Rewound,
			event.Queued, event.Unqueued, event.Background:
			// These hold no such path.
		case event.Header:
			b.Workspace, b.Checkout, b.Origin = m.jail.Dir(), m.checkout, ""
			records[i].Body = b
		case event.Judged:
			b.Action.Changes = m.changes(b.Action.Changes)
			records[i].Body = b
		case event.Request: // one that is open is judged again here, by no more than its host
			a := b.Action
			b.Action.Action = permissions.Action{Tool: a.Tool, Risk: a.Risk, Host: a.Host}
			records[i].Body = b
		case event.Observed:
			records[i].Body = m.observed(b)
		case event.Rewind:
			b.Changes = m.changes(b.Changes)
			records[i].Body = b
		case event.Result:
			b.Undo = "" // it is about another machine
			b.Files = moveKeys(m.move, b.Files)
			b.Shown = moveKeys(m.move, b.Shown)
			records[i].Body = b
		case event.Context:
			records[i].Body = m.context(b)
		case event.Sub:
			if context, ok := b.Body.(event.Context); ok {
				records[i].Body = event.Sub{Agent: b.Agent, Body: m.context(context)}
			}
		}
	}
	if m.from != m.jail.Dir() {
		was := markdown.Code(text.Head(m.from, 400))
		notes = append(notes, fmt.Sprintf("Its workspace is %s, and was %s.", markdown.Code(m.jail.Dir()), was))
	}
	if m.lost {
		notes = append(notes, "/undo and /redo will leave alone its files that are outside the workspace, "+
			"secret, run at start-up, masked, or missing from the export.")
	}
	return notes
}

// move gives a path in the old workspace its place in the new, whatever system wrote it.
func (m *relocator) move(path string) string {
	for _, separator := range []string{"/", `\`} {
		if rest, ok := strings.CutPrefix(path, m.from+separator); ok {
			return filepath.Join(m.jail.Folders().Roots[0], strings.ReplaceAll(rest, separator, "/"))
		}
	}
	return path
}

func moveKeys[V any](move func(string) string, byPath map[string]V) map[string]V {
	moved := map[string]V{}
	for path, value := range byPath {
		moved[move(path)] = value
	}
	return moved
}

// context disowns a source outside the workspace. Each turn reads the instructions beside an absolute source again,
// so an export could otherwise have any folder's read.
func (m *relocator) context(c event.Context) event.Context {
	c.Source = m.move(c.Source)
	if filepath.IsAbs(c.Source) && !m.mayHoldInstructions(filepath.Dir(c.Source)) {
		c.Source = "imported from " + c.Source
	}
	return c
}

func (m *relocator) mayHoldInstructions(dir string) bool {
	place, err := m.jail.Resolve(dir)
	inWorkspace := err == nil && place.Zone == permissions.Workspace
	return inWorkspace || slices.Contains(jail.Above(m.jail.Folders().Roots[0]), dir)
}

func (m *relocator) observed(o event.Observed) event.Observed {
	for i, uncovered := range o.Uncovered {
		o.Uncovered[i].Path = m.move(uncovered.Path)
	}
	observed := len(o.Changes)
	o.Changes = m.changes(o.Changes)
	if len(o.Changes) < observed {
		o.Error = "its changes were left out when the session was imported"
	}
	return o
}

// changes keeps all of a set of changes, or none if any is not to an ordinary file or folder
// of the workspace, or would write a mask in a secret's place, or a snapshot that was left out.
func (m *relocator) changes(changes []event.Change) []event.Change {
	unsafe := func(v event.Version) bool {
		if !v.HasContent() {
			return false
		}
		return !m.unmasked[v.Hash] || !v.Mode.IsRegular()
	}
	for i, c := range changes {
		c.Path = m.move(c.Path)
		place, err := m.jail.Resolve(c.Path)
		ordinary := err == nil && place.Name == c.Path && place.Zone == permissions.Workspace && !place.Startup
		if !ordinary || unsafe(c.From()) || unsafe(c.To()) {
			m.lost = true
			return nil
		}
		c.Perm &= fs.ModePerm // no setuid
		c.BeforeMode &= fs.ModeDir | fs.ModePerm
		c.AfterMode &= fs.ModeDir | fs.ModePerm
		c.Folders = min(c.Folders, strings.Count(place.Short, "/")) // an undo removes no folder above the workspace
		changes[i] = c
	}
	return changes
}
