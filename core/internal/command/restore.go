package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/effect"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions/jail"
)

// maxEditorReads is how many observed files an editor is asked about. Each costs it a round trip and a buffer.
// Past that they are changed on disk, and an editor with unsaved text in one keeps that text and shows a conflict.
const maxEditorReads = 200

// restorer puts paths back to earlier versions. It replaces only a version that the store has, so it destroys nothing.
// Every step can be taken twice, and so a restore that was cut can be finished or reversed.
type restorer struct {
	env      effect.Env
	snapshot func(hash string) ([]byte, error)
	// spareShared makes a conflict of each change that another session may have had a part in.
	spareShared bool
}

// step is one path's part in a restore.
type step struct {
	event.Change
	askEditor bool
	mixed     bool // something else changed the path between two of the turns' changes
	movedIn   bool // the workspace may hold the only copy of what is there
	mayBeTorn bool
	inPlace   bool // the path is as it should be already
	recased   bool // another step has the same path in other case, which to some file systems is the same file
}

func changesOf(steps []step) (changes []event.Change) {
	for _, s := range steps {
		changes = append(changes, s.Change)
	}
	return changes
}

// plan returns the steps that can be taken, each folder before what it holds, and why the others cannot.
func (r restorer) plan(ctx context.Context, rewinding machine.Rewinding) (steps []step, conflicts []string) {
	changes := slices.SortedFunc(slices.Values(rewinding.Intent.Changes), func(a, b event.Change) int {
		return strings.Compare(a.Path, b.Path)
	})
	changes = slices.DeleteFunc(changes, func(c event.Change) bool { return hidesWhatStays(rewinding.Footprint, c) })
	becomesFolder := map[string]bool{}
	spellings := map[string]int{}
	for _, change := range changes {
		spellings[strings.ToLower(change.Path)]++
	}
	for _, change := range changes {
		s := step{
			Change:    change,
			askEditor: change.Editor || len(changes) <= maxEditorReads,
			mixed:     rewinding.Mixed[change.Path],
			movedIn:   rewinding.MovedIn[change.Path],
			mayBeTorn: rewinding.MayBeTorn(change.Path),
			recased:   spellings[strings.ToLower(change.Path)] > 1,
		}
		now, err := r.look(ctx, s)
		if errors.Is(err, errNoFolder) && (s.After == "" || becomesFolder[filepath.Dir(s.Path)]) {
			err = nil // nothing is there
		}
		if err == nil {
			err = r.check(s, now)
		}
		if err != nil {
			short := markdown.Code(effect.Short(r.env.Workspace.Jail, s.Path))
			conflicts = append(conflicts, short+" "+markdown.Escape(err.Error()))
			continue
		}
		becomesFolder[s.Path] = s.To().Mode.IsDir()
		s.inPlace = now.Version == s.To()
		steps = append(steps, s)
	}
	return steps, conflicts
}

// hidesWhatStays recognises the .gitignore by which a new cache or virtual environment ignores itself. An undo leaves
// what that ignores, so to remove it alone would put all of that in git's sight.
func hidesWhatStays(f machine.Footprint, change event.Change) bool {
	if change.After != "" || filepath.Base(change.Path) != ".gitignore" {
		return false
	}
	folder := filepath.Dir(change.Path)
	madeFolder := func(c event.Change) bool { return c.Path == folder && c.Before == "" }
	staysInside := func(u event.Uncovered) bool { return u.Why == event.Ignored && filepath.Dir(u.Path) == folder }
	return slices.ContainsFunc(f.Changes, madeFolder) && slices.ContainsFunc(f.Uncovered, staysInside)
}

// check says why a step cannot be taken from what is there now.
func (r restorer) check(s step, now found) error {
	switch {
	case now.SameContent(s.To()):
		return nil
	case s.movedIn && !now.Exists(): // the user has moved it back
	case s.movedIn:
		return errors.New("was moved here from an ignored folder or from outside, and may be the only copy")
	case !now.SameContent(s.From()) && !r.isHalfDone(s, now):
		return errors.New("has been changed since")
	case s.Shared && r.spareShared:
		return errors.New("may hold the work of another session, which was changing files at the same time")
	case s.mixed:
		return errors.New("was also changed by you or by another program in between")
	}
	// What is replaced is needed for a redo, so both sides must be there.
	for _, version := range []event.Version{s.From(), s.To()} {
		if !version.HasContent() {
			continue
		}
		if _, err := r.snapshot(version.Hash); err != nil {
			return fmt.Errorf("cannot be restored: %w", err)
		}
	}
	return nil
}

// isHalfDone reports whether a path is as a crash leaves it between the two sides of a step, in either direction.
func (r restorer) isHalfDone(s step, now found) bool {
	from, to := s.From(), s.To()
	if !s.mayBeTorn || !from.Exists() || !to.Exists() {
		return false
	}
	if !s.staysFileOrFolder() { // the old one is removed before the new one is made
		return !now.Exists()
	}
	if to.Mode.IsDir() {
		return false
	}
	a, errA := r.snapshot(from.Hash)
	b, errB := r.snapshot(to.Hash)
	if errA != nil || errB != nil || !now.file.Exists {
		return false
	}
	return isTorn(now.file.Data, a, b) || isTorn(now.file.Data, b, a)
}

// isTorn reports whether data is what an overwrite in place leaves when it is cut. That first adds the part of the new
// content that is past the old end, then writes from the start, and last truncates.
func isTorn(data, old, written []byte) bool {
	if len(data) < len(old) || len(data) > max(len(old), len(written)) {
		return false
	}
	if len(data) > len(old) && !bytes.Equal(data[len(old):], written[len(old):len(data)]) {
		return false
	}
	reached := 0
	for reached < min(len(old), len(written)) && data[reached] == written[reached] {
		reached++
	}
	return bytes.Equal(data[reached:len(old)], old[reached:])
}

// found is what is at a path now.
type found struct {
	event.Version
	file    tool.File // if it is an ordinary one, with any text that is not saved
	unsaved bool
}

var errNoFolder = errors.New("is in a folder that has been replaced since")

// folderOf opens the folder that holds a path. It follows no link, since the path had none when it was journaled.
func (r restorer) folderOf(path string) (*os.Root, error) {
	dir, err := r.env.Workspace.Jail.OpenDirAt(filepath.Dir(path))
	if errors.Is(err, jail.ErrNotAt) || errors.Is(err, syscall.ENOTDIR) {
		return nil, errNoFolder
	}
	return dir, err
}

func (r restorer) look(ctx context.Context, s step) (found, error) {
	dir, err := r.folderOf(s.Path)
	if err != nil {
		return found{}, unlessMissing(err)
	}
	defer dir.Close()
	name := filepath.Base(s.Path)
	info, err := dir.Lstat(name)
	if err != nil {
		return found{}, unlessMissing(err)
	}
	if s.recased && !jail.IsListed(s.Path) {
		return found{}, nil
	}
	now := found{Version: event.Version{Hash: event.NoBytes, Mode: event.ModeOf(info)}}
	if now.Mode == fs.ModeSymlink {
		target, err := dir.Readlink(name)
		now.Hash = event.Hash([]byte(target))
		return now, err
	}
	if !now.Mode.IsRegular() {
		return now, nil
	}

	place, err := r.env.Place(s.Path)
	if err != nil {
		return now, err
	}
	saved, err := tool.ReadDisk(place)
	now.file = saved
	if err == nil && s.askEditor && r.env.Workspace.Editor != nil {
		now.file, err = r.readInEditor(ctx, saved)
	}
	now.Hash = now.file.Hash()
	now.unsaved = !bytes.Equal(saved.Data, now.file.Data)
	return now, err
}

// editorTimeout bounds the wait for an editor to say what is unsaved.
const editorTimeout = 30 * time.Second

func (r restorer) readInEditor(ctx context.Context, saved tool.File) (tool.File, error) {
	ctx, cancel := awake.WithTimeout(ctx, editorTimeout)
	defer cancel()
	return r.env.Workspace.Read(ctx, saved.Place)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
