package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/internal/bounded"
	"github.com/tenon/tenon/permissions/jail"
)

// Apply makes an edit, unless the file has changed since it was read. No other session or process
// can edit the file between that check and the write.
func (w *Workspace) Apply(ctx context.Context, e Edit) error {
	_, err := w.applyAll(ctx, []Edit{e})
	return err
}

// applyAll makes all the edits or none. It returns the files as the edits left them, which an editor may have
// formatted. With an error, those are the first few, which it could not take back.
func (w *Workspace) applyAll(ctx context.Context, edits []Edit) (left []File, err error) {
	if len(edits) == 0 {
		return nil, nil
	}
	newFolders := missingFolders(edits)
	defer func() {
		if err != nil && !errors.Is(err, ErrUnknown) { // an editor that gave no answer may still write there
			w.removeIfEmpty(newFolders)
		}
	}()
	unlock, err := lockEdits(ctx, edits...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, e := range edits[1:] {
		if _, err := w.unchanged(ctx, e); err != nil {
			return nil, err
		}
	}
	// Each is checked again just before its write, since two names may be of one file.
	for _, e := range edits {
		file, err := w.apply(ctx, e)
		if err != nil {
			return w.takeBack(ctx, edits, left, err)
		}
		left = append(left, file)
	}
	return left, nil
}

// takeBack reverses the edits that left these files, the last first, even if the call has been stopped.
func (w *Workspace) takeBack(ctx context.Context, edits []Edit, left []File, cause error) ([]File, error) {
	ctx, cancel := bounded.Linger(ctx, saveTimeout)
	defer cancel()
	for i, file := range slices.Backward(left) {
		e := edits[i]
		reverse := Edit{
			File: file, Data: e.File.Data, Remove: !e.File.Exists, Perm: e.File.perm,
			Encoding: e.File.Encoding, Exact: e.Exact,
		}
		if _, err := w.apply(ctx, reverse); err != nil {
			return left[:i+1], fmt.Errorf("%w; the changes up to %s were made and could not be taken back (%s), %w",
				cause, file.Place.Short, err.Error(), ErrUnknown)
		}
	}
	if len(left) > 0 {
		return nil, fmt.Errorf("%w; the other files were put back as they were", cause)
	}
	return nil, cause
}

// missingFolders lists the folders that the edits will make, each after those that are in it.
func missingFolders(edits []Edit) (folders []string) {
	for _, e := range edits {
		if e.File.Exists {
			continue
		}
		for _, made := range e.change().MadeFolders() {
			folders = append(folders, made.Path)
		}
	}
	slices.Sort(folders)
	slices.Reverse(folders)
	return slices.Compact(folders)
}

func (w *Workspace) removeIfEmpty(folders []string) {
	for _, name := range folders {
		if folder, err := w.Jail.Resolve(name); err == nil && !folder.Link {
			_ = folder.RemoveDir() // it may be in use, or never have been made
		}
	}
}

// apply makes one edit of a file that is locked.
func (w *Workspace) apply(ctx context.Context, e Edit) (File, error) {
	now, err := w.unchanged(ctx, e)
	if err != nil {
		return File{}, err
	}
	place, after := now.Place, e.After()
	w.successors.Store(version{place.Name, ShortHash(now.Hash())}, version{place.Name, ShortHash(after.Hash())})
	switch {
	case e.Remove:
		return after, place.Remove()
	case now.Exists && bytes.Equal(now.Data, e.Data) && !now.unsaved:
		return after, nil
	case e.throughEditor(now):
		err := w.writeInEditor(ctx, place, e.Data)
		if err == nil {
			return w.reread(ctx, after), nil
		}
		if !errors.Is(err, errors.ErrUnsupported) {
			return File{}, err
		}
	}
	return after, place.Write(e.Data, cmp.Or(e.Perm, 0o666))
}

// Move makes the two edits of a move, or neither.
func (w *Workspace) Move(ctx context.Context, create, remove Edit) error {
	unlock, err := lockEdits(ctx, create, remove)
	if err != nil {
		return err
	}
	defer unlock()
	source, err := w.unchanged(ctx, remove)
	if err != nil {
		return err
	}
	if _, err := w.unchanged(ctx, create); err != nil {
		return err
	}
	from, to := source.Place, create.File.Place
	// A rename keeps the file's links, times and attributes. It will not do for text that is only in an editor.
	if !source.unsaved {
		if err := from.Move(to); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if err := to.Write(create.Data, create.Perm); err != nil {
		return err
	}
	err = from.Remove()
	// If the source could not be removed, take the copy back.
	if still, _ := ReadDisk(from); err != nil && still.Exists {
		return errors.Join(err, to.Remove())
	}
	return err
}

// Recase is Move to a place from Jail.Recased. It can only rename: a copy would be the file itself, and go with it.
func (w *Workspace) Recase(ctx context.Context, remove Edit, to jail.Place) error {
	unlock, err := lockEdits(ctx, remove)
	if err != nil {
		return err
	}
	defer unlock()
	source, err := w.unchanged(ctx, remove)
	if err != nil {
		return err
	}
	if source.unsaved {
		return fmt.Errorf("%s has text that is not saved, so it was not moved; ask the user to save it", source.Place.Short)
	}
	return source.Place.Move(to)
}

// Hold runs f, which may format the files that a call left, while no other session can edit them. It
// returns them as f left them, but for any that was changed before f began: that change is not the call's.
func (w *Workspace) Hold(ctx context.Context, files []File, f func()) []File {
	var places []jail.Place
	for _, file := range files {
		places = append(places, file.Place)
	}
	unlock, err := jail.Lock(ctx, places...)
	if err != nil {
		f()
		return files
	}
	defer unlock()
	// Reading also records that each buffer agrees with the disk. So once f has changed the
	// disk, the old buffer is known to be stale, and is not mistaken for unsaved text.
	var ours []int
	for i, file := range files {
		if w.reread(ctx, file).Hash() == file.Hash() {
			ours = append(ours, i)
		}
	}
	f()
	for _, i := range ours {
		files[i] = w.reread(ctx, files[i])
	}
	return files
}

// lockEdits locks the files of the edits against other sessions and processes.
func lockEdits(ctx context.Context, edits ...Edit) (unlock func(), err error) {
	var places []jail.Place
	for _, e := range edits {
		if !e.File.Exists && !e.Remove {
			if err := e.File.Place.MakeParents(); err != nil { // the lock is on the folder
				return nil, err
			}
		}
		places = append(places, e.File.Place)
	}
	return jail.Lock(ctx, places...)
}

// unchanged reads an edit's file again, and fails if the edit no longer fits it.
func (w *Workspace) unchanged(ctx context.Context, e Edit) (File, error) {
	now, err := w.Read(ctx, e.File.Place)
	switch {
	case err != nil:
		return File{}, err
	case now.Exists != e.File.Exists || !bytes.Equal(now.Data, e.File.Data):
		return File{}, fmt.Errorf("%s changed while this call waited, so nothing was written; "+
			"read it again and redo the change", now.Place.Short)
	}
	return now, cmp.Or(ctx.Err(), e.checkUnsaved(now))
}

// reread gives a file as it is now, or as it was if it is gone or cannot be read.
func (w *Workspace) reread(ctx context.Context, was File) File {
	now, err := w.Read(ctx, was.Place)
	if err != nil {
		now, err = ReadDisk(was.Place)
	}
	if err != nil || !now.Exists {
		return was
	}
	now.Encoding = was.Encoding
	return now
}
