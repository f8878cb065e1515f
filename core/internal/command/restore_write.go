package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/effect"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/permissions/jail"
)

// carryOut takes the steps, and returns the folders that were to go but hold something else. It goes over them several
// times, because a folder must be writable and empty before it can go, and there before anything can go in it.
//
// Each folder is synced once, before its mode may close it. A power cut until then leaves each path on one side of its
// step or between them, as a kill does, and the journal still says that the restore is not over.
func (r restorer) carryOut(ctx context.Context, steps []step) (keptFolders []string, err error) {
	relock := r.unlockParents(steps)
	defer func() { err = errors.Join(err, relock()) }()

	innerFirst := slices.Clone(steps)
	slices.Reverse(innerFirst)
	removeOld := func(s step, now found) error {
		kept, err := r.removeOld(ctx, s, now)
		if kept {
			keptFolders = append(keptFolders, s.Path)
		}
		return err
	}
	putNew := func(s step, now found) error { return r.putNew(ctx, s, now) }
	passes := []struct {
		steps []step
		wants func(step) bool
		take  func(step, found) error
	}{
		{steps, func(s step) bool { return s.From().Mode.IsDir() }, r.unlockFolder},
		{innerFirst, func(s step) bool { return !s.staysFileOrFolder() }, removeOld},
		{steps, func(s step) bool { return s.After != "" }, putNew},
		{onePerFolder(steps), func(step) bool { return true }, r.syncFolder},
		{innerFirst, func(s step) bool { return s.To().Mode.IsDir() }, r.setMode},
	}
	for _, pass := range passes {
		for _, s := range pass.steps {
			if !pass.wants(s) {
				continue
			}
			now, err := r.look(ctx, s)
			if errors.Is(err, errNoFolder) { // then nothing is there yet
				err = nil
			}
			err = cmp.Or(err, ctx.Err())
			if err == nil {
				err = pass.take(s, now)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", effect.Short(r.env.Workspace.Jail, s.Path), err)
			}
		}
	}
	return keptFolders, nil
}

// onePerFolder picks a step for each folder that holds any. Those that are in place count too, since a restore that
// was cut may have taken them.
func onePerFolder(steps []step) (picked []step) {
	seen := map[string]bool{}
	for _, s := range steps {
		if folder := filepath.Dir(s.Path); !seen[folder] {
			seen[folder] = true
			picked = append(picked, s)
		}
	}
	return picked
}

// syncFolder syncs the folder that holds a step's path, unless the restore has removed that.
func (r restorer) syncFolder(s step, _ found) error {
	err := r.inFolder(s.Path, func(dir *os.Root, _ string) error { return jail.SyncDir(dir) })
	if errors.Is(err, errNoFolder) {
		return nil
	}
	return unlessMissing(err)
}

// unlockParents makes writable the read-only folders in which a name is to come or go, and returns how to put their
// modes back. A folder that is a step itself gets its mode from that step.
func (r restorer) unlockParents(steps []step) (relock func() error) {
	seen := map[string]bool{}
	for _, s := range steps {
		seen[s.Path] = true
	}
	modes := map[string]fs.FileMode{} // by a path in the folder
	for _, s := range steps {
		folder := filepath.Dir(s.Path)
		if seen[folder] || s.staysFileOrFolder() {
			continue
		}
		seen[folder] = true
		// If this fails, so does the step, which says why.
		_ = r.inFolder(s.Path, func(dir *os.Root, _ string) error {
			info, err := dir.Stat(".")
			if err != nil || info.Mode()&0o200 != 0 {
				return err
			}
			if err := dir.Chmod(".", info.Mode()|0o200); err != nil {
				return err
			}
			modes[s.Path] = info.Mode()
			return nil
		})
	}
	return func() (err error) {
		for path, mode := range modes {
			err = errors.Join(err, r.inFolder(path, func(dir *os.Root, _ string) error { return dir.Chmod(".", mode) }))
		}
		return err
	}
}

// staysFileOrFolder reports whether a step changes a path in place, so that it keeps its identity.
func (s step) staysFileOrFolder() bool {
	from, to := s.From(), s.To()
	if s.Linked && !from.SameContent(to) {
		return false
	}
	return from.Exists() && to.Exists() && from.Mode.Type() == to.Mode.Type() && to.Mode != fs.ModeSymlink
}

// inFolder calls f with the folder that holds a path, and the path's name in it.
func (r restorer) inFolder(path string, f func(dir *os.Root, name string) error) error {
	dir, err := r.folderOf(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return f(dir, filepath.Base(path))
}

func (r restorer) chmod(path string, mode fs.FileMode) error {
	return r.inFolder(path, func(dir *os.Root, name string) error { return dir.Chmod(name, mode) })
}

func (r restorer) unlockFolder(s step, now found) error {
	if !now.Mode.IsDir() || now.Mode&0o700 == 0o700 {
		return nil
	}
	return r.chmod(s.Path, now.Mode|0o700)
}

func (r restorer) setMode(s step, now found) error {
	if now.Mode == s.To().Mode || s.To().Mode.Perm() == 0 {
		return nil
	}
	return r.chmod(s.Path, s.To().Mode)
}

// removeOld removes the side that is to go. It reports a folder that has to stay for the sake of what it holds.
func (r restorer) removeOld(ctx context.Context, s step, now found) (kept bool, err error) {
	remove := func(dir *os.Root, name string) error { return dir.Remove(name) }
	switch {
	case !now.Exists() || !now.SameContent(s.From()):
	case now.Mode.IsRegular():
		err = r.write(ctx, s, tool.Edit{File: now.file, Remove: true})
	default:
		err = r.inFolder(s.Path, remove)
	}
	if errors.Is(err, fs.ErrExist) && s.After == "" { // which is also how a folder that is not empty fails
		return true, nil
	}
	// A restore that was cut may have left its temporary file in place of this one.
	if place, err := r.env.Place(s.Path); err == nil && s.From().Mode.IsRegular() {
		place.Sweep()
	}
	return false, err
}

func (r restorer) putNew(ctx context.Context, s step, now found) error {
	to := s.To()
	if now.SameContent(to) {
		return r.setFileMode(s, now)
	}
	// It was checked before the first step, but that may be a while ago.
	if now.Exists() && !now.SameContent(s.From()) && !r.isHalfDone(s, now) {
		return errors.New("it has just been changed")
	}
	place, err := r.placeFor(s, now)
	if err != nil {
		return err
	}
	if to.Mode.IsDir() && s.recased && place.Folder { // under its other name it had to stay, for what git ignores in it
		other := filepath.Base(place.Name)
		return r.inFolder(s.Path, func(dir *os.Root, name string) error { return dir.Rename(other, name) })
	}
	if to.Mode.IsDir() {
		writable := 0o700 | cmp.Or(to.Mode.Perm(), 0o777)
		return r.inFolder(s.Path, func(dir *os.Root, name string) error { return dir.Mkdir(name, writable) })
	}
	data, err := r.snapshot(to.Hash)
	if err != nil {
		return err
	}
	if to.Mode == fs.ModeSymlink {
		return r.inFolder(s.Path, func(dir *os.Root, name string) error { return dir.Symlink(string(data), name) })
	}

	if now.Exists() && now.Mode&0o200 == 0 {
		if err := r.chmod(s.Path, now.Mode|0o200); err != nil {
			return err
		}
	}
	now.file.Place = place
	// The disk gives the exact bytes. But text that is only in the editor must be changed there.
	if err := r.write(ctx, s, tool.Edit{File: now.file, Data: data, Perm: to.Mode.Perm(), Exact: !now.unsaved}); err != nil {
		return err
	}
	// The umask has had its say in a new file's mode, and a write clears setuid.
	mode := to.Mode
	if now.Exists() && s.From().Mode == to.Mode {
		mode = now.Mode // which the user may have changed since
	}
	if mode == 0 {
		return nil
	}
	return r.chmodIfOther(s.Path, mode)
}

// placeFor returns where a step's new side goes, with the folders above that made.
func (r restorer) placeFor(s step, now found) (jail.Place, error) {
	if now.file.Exists {
		return now.file.Place, nil
	}
	place, err := r.env.Place(s.Path)
	if err != nil {
		return place, err
	}
	return place, place.MakeParents()
}

// setFileMode is for a file that has its content already.
func (r restorer) setFileMode(s step, now found) error {
	if now.file.Exists {
		now.file.Place.Sweep() // a restore that was cut may have been about to change it
	}
	from, to := s.From(), s.To()
	if !now.Mode.IsRegular() || to.Mode == 0 || from.Mode == to.Mode {
		return nil
	}
	return r.chmodIfOther(s.Path, to.Mode)
}

// chmodIfOther does not try where there is no need, since only a file's owner may.
func (r restorer) chmodIfOther(path string, mode fs.FileMode) error {
	return r.inFolder(path, func(dir *os.Root, name string) error {
		info, err := dir.Lstat(name)
		if err != nil || event.ModeOf(info) == mode {
			return err
		}
		return dir.Chmod(name, mode)
	})
}

// write goes the way of the file tools, which takes the lock and checks the file once more.
func (r restorer) write(ctx context.Context, s step, edit tool.Edit) error {
	ctx, cancel := awake.WithTimeout(ctx, editorTimeout)
	defer cancel()
	edit.File.Place = edit.File.Place.SyncedLater()
	if s.askEditor {
		return r.env.Workspace.Apply(ctx, edit)
	}
	onDisk := tool.Workspace{Jail: r.env.Workspace.Jail}
	return onDisk.Apply(ctx, edit)
}
