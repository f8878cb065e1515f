package jail

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/tenon/tenon/permissions/fsync"
)

const sweepTimeout = time.Second

// ErrReadOnly says that a file's mode lets nobody write it. It holds even for root, whom the system would let.
var ErrReadOnly = errors.New("it is read-only, so nothing was written; ask the user whether to make it writable")

var errOwnerOrMode = errors.New("a new file cannot be given the old one's owner and mode")

// Write makes data the content of p, durably. The file keeps its mode, owner,
// hard links and extended attributes: it is replaced atomically where a rename
// keeps all of those, and overwritten in place where it would not. A new file
// gets perm, less the umask. The caller holds the Lock of p.
func (p Place) Write(data []byte, perm fs.FileMode) error {
	dir, base, err := p.openParent(true)
	if err != nil {
		return p.wrapError(err)
	}
	defer dir.Close()
	if info, err := dir.Lstat(base); err == nil && info.Mode().IsRegular() && info.Mode()&0o222 == 0 {
		return p.wrapError(ErrReadOnly)
	}
	f, info, err := openRegular(dir, base, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return p.wrapError(p.replace(dir, base, data, perm, nil))
	}
	if err != nil {
		return p.wrapError(err)
	}
	defer f.Close()
	if !canReplaceByRename(f, info) {
		return p.wrapError(overwrite(f, info.Size(), data))
	}
	err = p.replace(dir, base, data, 0o600, info)
	if canStillOverwrite(err) {
		err = overwrite(f, info.Size(), data)
	}
	return p.wrapError(err)
}

// canStillOverwrite recognises the failures of replace that do not keep the file itself from being written.
// The folder may be closed to us, or the file may be a mount point, as in a container.
func canStillOverwrite(err error) bool {
	return errors.Is(err, errOwnerOrMode) || errors.Is(err, fs.ErrPermission) ||
		errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)
}

// replace writes a temporary file and renames it to base. If there is an old file, it takes its owner and mode.
func (p Place) replace(dir *os.Root, base string, data []byte, perm fs.FileMode, old fs.FileInfo) error {
	name := tempName(base)
	_ = dir.Remove(name) // left by a crash, if it is there at all
	temp, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err == nil && old != nil {
		err = copyOwnerAndMode(temp, old)
	}
	err = errors.Join(err, fsync.File(temp), temp.Close())
	if err == nil {
		err = dir.Rename(name, base)
	}
	if err != nil {
		_ = dir.Remove(name)
		return err
	}
	return p.syncName(dir)
}

// copyOwnerAndMode sets the owner first, since that clears the setuid and setgid bits.
func copyOwnerAndMode(to *os.File, from fs.FileInfo) error {
	if err := errors.Join(copyOwner(to, from), to.Chmod(from.Mode())); err != nil {
		return errOwnerOrMode
	}
	return nil
}

// overwrite grows the file first, so that a full disk leaves the old content whole.
func overwrite(f *os.File, size int64, data []byte) error {
	shared := min(size, int64(len(data)))
	if _, err := f.WriteAt(data[shared:], shared); err != nil {
		return errors.Join(err, f.Truncate(size))
	}
	if _, err := f.WriteAt(data[:shared], 0); err != nil {
		return err
	}
	return errors.Join(f.Truncate(int64(len(data))), fsync.File(f))
}

// tempName depends on the file's name alone, so that Sweep can find it. Lock keeps two writers from it.
func tempName(base string) string {
	sum := sha256.Sum256([]byte(base))
	return fmt.Sprintf(".tenon-%x.tmp", sum[:6])
}

// Sweep removes the temporary file that a crash during Write may have left.
func (p Place) Sweep() {
	ctx, cancel := context.WithTimeout(context.Background(), sweepTimeout)
	defer cancel()
	unlock, err := Lock(ctx, p) // without which the file may be that of a live write
	if err != nil {
		return
	}
	defer unlock()
	if dir, base, err := p.openParent(false); err == nil {
		_ = dir.Remove(tempName(base))
		dir.Close()
	}
}

// Remove deletes the file at p, durably.
func (p Place) Remove() error {
	dir, base, err := p.openParent(false)
	if err != nil {
		return p.wrapError(err)
	}
	defer dir.Close()
	if err := dir.Remove(base); err != nil {
		return p.wrapError(err)
	}
	return p.wrapError(p.syncName(dir))
}

// RemoveDir deletes the folder at p if it is empty.
func (p Place) RemoveDir() error {
	dir, err := p.OpenDir()
	if err != nil {
		return err
	}
	dir.Close()
	return p.Remove()
}

// MakeParents creates the folders above p.
func (p Place) MakeParents() error {
	dir, _, err := p.openParent(true)
	if err != nil {
		return p.wrapError(err)
	}
	return dir.Close()
}

// MissingParents counts the folders that writing p would create.
func (p Place) MissingParents() int {
	n := 0
	existing := existingParent(p.Name)
	for dir := filepath.Dir(p.Name); dir != existing; dir = filepath.Dir(dir) {
		n++
	}
	return n
}

// SyncedLater returns p for a caller that changes many names in its folder, and then calls SyncDir once.
// Until then a power cut may take back a Write or a Remove, but only as a whole: content is still synced first.
func (p Place) SyncedLater() Place {
	p.syncedLater = true
	return p
}

// syncName makes it durable that p has come or gone in its folder.
func (p Place) syncName(dir *os.Root) error {
	if p.syncedLater {
		return nil
	}
	return SyncDir(dir)
}

// SyncDir makes the names in a folder durable.
func SyncDir(dir *os.Root) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	f, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer f.Close()
	return fsync.Dir(f)
}
