package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tenon/tenon/permissions/internal/subtree"
)

var errSwapped = errors.New("it was replaced by a link or another file after it was checked; try again")

// wrapError names the place in an error.
func (p Place) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", p.Short, unwrapPathError(err))
}

// openParent opens the folder that holds p, one element at a time, and returns p's name in it. Resolve left no
// link in the path, so one that is met now was put there since, and is refused even if it stays inside.
func (p Place) openParent(create bool) (dir *os.Root, base string, err error) {
	_, rel, _ := subtree.Find([]string{p.root}, p.Name)
	elements := strings.Split(rel, string(filepath.Separator))
	dir, err = os.OpenRoot(p.root)
	if err != nil {
		return nil, "", err
	}
	open := openSubdir
	if create {
		open = createSubdir
	}
	for _, name := range elements[:len(elements)-1] {
		next, err := open(dir, name)
		dir.Close()
		if err != nil {
			return nil, "", err
		}
		dir = next
	}
	return dir, elements[len(elements)-1], nil
}

// createSubdir is openSubdir for a folder that may have to be made first, durably.
func createSubdir(dir *os.Root, name string) (*os.Root, error) {
	// Mkdir mostly fails because the folder is there. If it is not, opening it fails too.
	if err := dir.Mkdir(name, 0o777); err != nil {
		return openSubdir(dir, name)
	}
	if err := SyncDir(dir); err != nil {
		return nil, err
	}
	return openSubdir(dir, name)
}

// openSubdir opens a folder that is no link. os.Root would follow one,
// so what was opened is compared with what was seen.
func openSubdir(dir *os.Root, name string) (*os.Root, error) {
	seen, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case seen.Mode()&fs.ModeSymlink != 0:
		return nil, errSwapped
	case !seen.IsDir():
		return nil, syscall.ENOTDIR
	}
	next, err := dir.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := next.Stat("."); err != nil || !os.SameFile(seen, opened) {
		next.Close()
		return nil, errSwapped
	}
	return next, nil
}

// openRegular opens an ordinary file, and never waits on anything else.
func openRegular(dir *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	seen, err := dir.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	switch mode := seen.Mode(); {
	case mode&fs.ModeSymlink != 0:
		return nil, nil, errSwapped
	case mode.IsDir():
		return nil, nil, errors.New("it is a folder; use list_dir")
	case mode&fs.ModeNamedPipe != 0:
		return nil, nil, errors.New("it is a FIFO, and only ordinary files are opened")
	case !mode.IsRegular():
		return nil, nil, errors.New("it is a device or a socket, and only ordinary files are opened")
	}
	f, err := dir.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	opened, err := f.Stat()
	if err != nil || !os.SameFile(seen, opened) {
		f.Close()
		return nil, nil, errSwapped
	}
	return f, opened, nil
}

// Open opens the ordinary file at p for reading.
func (p Place) Open() (*os.File, fs.FileInfo, error) {
	dir, base, err := p.openParent(false)
	if err != nil {
		return nil, nil, p.wrapError(err)
	}
	defer dir.Close()
	f, info, err := openRegular(dir, base, os.O_RDONLY)
	if errors.Is(err, errSwapped) { // another session's save swaps the file too, and that is no reason to fail
		f, info, err = openRegular(dir, base, os.O_RDONLY)
	}
	return f, info, p.wrapError(err)
}

// OpenDir opens the folder at p.
func (p Place) OpenDir() (*os.Root, error) {
	dir, base, err := p.openParent(false)
	if err != nil {
		return nil, p.wrapError(err)
	}
	defer dir.Close()
	sub, err := openSubdir(dir, base)
	return sub, p.wrapError(err)
}
