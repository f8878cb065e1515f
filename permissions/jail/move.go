package jail

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Recased returns the place that name asks for, if that is the file at p in other case. Where the file system
// ignores case such a name is taken already, and yet the file can be moved to it.
func (j *Jail) Recased(p Place, name string) (to Place, ok bool) {
	dir, old, base := filepath.Dir(p.Name), filepath.Base(p.Name), filepath.Base(name)
	if base == old || !strings.EqualFold(base, old) {
		return Place{}, false
	}
	to, err := j.Resolve(name)
	if err != nil || !to.exists || to.Link || filepath.Dir(to.Name) != dir || IsListed(filepath.Join(dir, base)) {
		return Place{}, false
	}
	to.Name = filepath.Join(dir, base)
	to.Shown = filepath.Join(filepath.Dir(p.Shown), base)
	to.Short = strings.TrimSuffix(p.Short, old) + base
	return to, true
}

// IsListed reports whether a path's folder has its name in just that spelling.
func IsListed(path string) bool {
	entries, _ := os.ReadDir(filepath.Dir(path)) // one that cannot be read lists nothing
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == filepath.Base(path) })
}

// Move renames the file at p to a name that is free, so that it stays the same file.
// It fails with errors.ErrUnsupported between two file systems.
func (p Place) Move(to Place) error {
	from, base, err := p.openParent(false)
	if err != nil {
		return p.wrapError(err)
	}
	defer from.Close()
	into, name, err := to.openParent(true)
	if err != nil {
		return to.wrapError(err)
	}
	defer into.Close()
	// On a file system that ignores case, the new name may be the file's own.
	source, _ := from.Lstat(base)
	there, err := into.Lstat(name)
	isTaken := err == nil
	if isTaken && !os.SameFile(source, there) {
		return to.wrapError(fs.ErrExist)
	}
	if err := rename(from, base, into, name); err != nil {
		return p.wrapError(err)
	}
	if isTaken && !IsListed(to.Name) {
		if err := recaseInTwoSteps(into, base, name); err != nil {
			return p.wrapError(err)
		}
	}
	return p.wrapError(errors.Join(SyncDir(into), SyncDir(from)))
}

// recaseInTwoSteps is for a system that does nothing when both names are of one file, as Linux does on FAT.
func recaseInTwoSteps(dir *os.Root, old, name string) error {
	between := name + "." + rand.Text()[:8]
	if err := dir.Rename(old, between); err != nil {
		return err
	}
	if err := dir.Rename(between, name); err != nil {
		return errors.Join(err, dir.Rename(between, old))
	}
	return nil
}
