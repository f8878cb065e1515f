package archive

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/redact"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// Import stores what Export gave as a session of a workspace, which is an absolute
// path. Anyone may have written it, so it runs nothing, touches no file of the
// workspace, and keeps no mode, root, approval or system prompt in force. The notes
// tell the user where it therefore differs from the export.
func (a *Archive) Import(from io.Reader, workspace string) (id string, notes []string, err error) {
	j, err := a.jailOf(workspace)
	if err != nil {
		return "", nil, err
	}
	b, err := a.unpack(from)
	var state machine.State
	if err == nil {
		state, err = replay(b.Records)
	}
	if errors.Is(err, journal.ErrNewer) {
		return "", nil, err
	}
	if err != nil {
		return "", nil, fmt.Errorf(`%w; import takes the file that "tenon sessions export --json" writes`, err)
	}
	updated := b.Records[len(b.Records)-1].Time
	unmasked := map[string]bool{}
	blobs := a.maskBlobs(b.Records, b.Find, func(blob journal.Blob, data []byte) {
		unmasked[blob.Name] = !bytes.Contains(data, []byte("[masked:"))
	})
	here := relocator{jail: j, from: state.Header.Workspace, checkout: a.CheckoutOf(workspace), unmasked: unmasked}
	notes = here.relocate(b.Records)
	closing, more := a.resetImported(&state)
	notes = append(notes, more...)
	if len(notes) > 0 {
		notice := "This session was imported. " + strings.Join(notes, " ")
		closing = append(closing, event.Notice{Text: a.clean(notice)})
	}
	for _, body := range closing {
		b.Records = append(b.Records, event.Record{Body: body})
	}
	id, err = a.store.Add(b, blobs, updated)
	if err != nil {
		return "", nil, fmt.Errorf("cannot store the session: %w; make room, or mend the folder", err)
	}
	if id != b.ID {
		notes = append(notes, fmt.Sprintf("It has a new ID, because %.64q is taken or cannot be used.", b.ID))
	}
	return id, notes, nil
}

// jailOf makes a workspace's jail, with the paths that its rules close.
func (a *Archive) jailOf(workspace string) (*jail.Jail, error) {
	folders := a.cfg.Folders
	folders.Roots = []string{workspace}
	if _, err := jail.New(folders); err != nil { // so that no settings are looked for in what is no folder
		return nil, err
	}
	policy, err := a.cfg.Policy(workspace)
	if err != nil {
		return nil, err
	}
	return jail.New(folders, policy)
}

func (a *Archive) unpack(from io.Reader) (b journal.Bundle, err error) {
	tooLong := fmt.Errorf("it is over the limit of %d MiB", journal.MaxBundle>>20)
	if f, ok := from.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > journal.MaxBundle {
			return b, tooLong
		}
	}
	data, err := io.ReadAll(io.LimitReader(from, journal.MaxBundle+1))
	if err != nil || len(data) > journal.MaxBundle {
		return b, cmp.Or(err, tooLong)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return b, errors.New("it is not text in UTF-8, or in UTF-16 with a BOM; export the session again")
	}
	b, err = journal.DecodeBundle(data)
	if err != nil {
		return b, err
	}
	redact.Records(a.cfg.Secrets, b.Records)
	b.MaskSpills(a.cfg.Secrets.Mask)
	return b, nil
}

func replay(records []event.Record) (state machine.State, err error) {
	for _, r := range records {
		err := machine.Apply(&state, r)
		if _, ok := r.Body.(event.Prompt); ok && state.Title == "" {
			err = errors.New("no title comes before this prompt")
		}
		if err != nil {
			return state, fmt.Errorf("record %d: %w", r.Seq, err)
		}
	}
	if state.Title == "" {
		return state, errors.New("it holds no prompt")
	}
	return state, event.CheckEffort(state.Settings.Effort)
}

// resetImported returns the records that leave nothing of a foreign state in force.
func (a *Archive) resetImported(state *machine.State) (closing []event.Body, notes []string) {
	// With the turn ended here, opening it has no unfinished call to check against this machine's files.
	closing = machine.Decide(state, machine.Stop{End: event.End{Reason: event.Interrupted}})
	if state.Running {
		notes = append(notes, "Its last turn was still running, and is now interrupted.")
	}
	if len(state.Queue) > 0 {
		closing = append(closing, event.Unqueued{})
		notes = append(notes, "The prompts in its queue will not start.")
	}
	was := state.Settings
	now := event.Settings{Mode: was.Mode, Model: was.Model, Effort: was.Effort, System: was.System}
	if was.Mode != permissions.ModePlan && was.Mode != permissions.ModeAsk {
		now.Mode = permissions.ModeAsk
		notes = append(notes, fmt.Sprintf("Its mode is ask, and was %.20q.", was.Mode))
	}
	if len(was.Dirs) > 0 {
		notes = append(notes, "Its further folders are no longer part of the workspace.")
	}
	if own := a.clean(a.cfg.System); cmp.Or(was.System, state.Header.System) != own {
		now.System = own
		notes = append(notes, "It goes on under the system prompt of a new session, not the one that it came with.")
	}
	// Approving a plan returns to the last mode before plan, so that one must be no looser than ask either.
	if now.Mode == permissions.ModePlan && permissions.ModeAsk.Stricter(state.LastNonPlanMode) {
		ask := now
		ask.Mode = permissions.ModeAsk
		return append(closing, ask, now), notes
	}
	return append(closing, machine.Decide(state, now)...), notes
}
