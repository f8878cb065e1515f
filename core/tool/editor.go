package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenon/tenon/core/internal/bounded"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	reloadLag    = 500 * time.Millisecond // how long an editor may take to notice a change on disk
	savePatience = 4 * time.Second        // for a write that is under way when the call is stopped
)

// Editor is a program that holds files open. Paths are absolute. A method returns
// errors.ErrUnsupported for a file that the editor does not handle, which is then
// used on disk, and wraps ErrUnknown if no answer came.
type Editor interface {
	ReadFile(ctx context.Context, path string) (string, error)
	WriteFile(ctx context.Context, path, content string) error
}

// withUnsaved lays the editor's buffer over a file read from disk.
func (w *Workspace) withUnsaved(ctx context.Context, file File) (File, error) {
	doc, err := text.Decode(file.Data)
	if err != nil || !doc.Plain() || file.Place.Zone == permissions.Outside || file.Place.Zone == permissions.Library {
		return file, nil //nolint:nilerr // such a file is used on disk
	}
	if file.inEditor = true; !file.Exists {
		return file, nil
	}
	for {
		content, err := w.Editor.ReadFile(ctx, file.Place.Shown)
		if errors.Is(err, errors.ErrUnsupported) {
			file.inEditor = false
			return file, nil
		} else if err != nil {
			return File{}, fmt.Errorf("%s: the editor did not give its text: %s", file.Place.Short, err.Error())
		}
		buffer := file
		buffer.Data, _ = doc.Encode(content) // UTF-8 holds anything
		if bytes.Equal(buffer.Data, file.Data) {
			w.agreed.Store(file.Place.Name, file.Hash())
			return file, nil
		}
		// The buffer is ahead of the disk, with unsaved text, or behind it, because
		// a command has rewritten the file. An edit of the latter would undo the command.
		if agreed, _ := w.agreed.Load(file.Place.Name); agreed == buffer.Hash() || agreed != file.Hash() && w.rewritten(file) {
			file.inEditor = false
			return file, nil
		}
		if time.Since(file.modified).Abs() >= reloadLag {
			return buffer, nil
		}
		select {
		case <-ctx.Done():
			return File{}, ctx.Err()
		case <-time.After(reloadLag / 10):
		}
	}
}

// rewritten reports whether a command of this turn may have written the file.
func (w *Workspace) rewritten(file File) bool {
	const coarse = 20 * time.Millisecond // a file's time is behind the clock by up to a tick
	since := w.Commanded()
	return !since.IsZero() && file.modified.After(since.Add(-coarse))
}

func (w *Workspace) writeInEditor(ctx context.Context, place jail.Place, data []byte) error {
	if doc, err := text.Decode(data); err != nil || !doc.Plain() {
		return errors.ErrUnsupported
	}
	// This also proves that no link has been put in the path since it was judged.
	if err := place.MakeParents(); err != nil {
		return err
	}
	// A write cannot be called back, so a stop waits a little to learn how it went.
	patient, cancel := bounded.Linger(ctx, savePatience)
	defer cancel()
	if err := w.Editor.WriteFile(patient, place.Shown, string(data)); err != nil {
		return fmt.Errorf("%s: the editor did not write it: %w", place.Short, err)
	}
	return nil
}
