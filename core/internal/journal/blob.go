package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/checkpoint"
	"github.com/tenon/tenon/internal/durable"
)

func (j *Journal) blobs() string { return filepath.Join(j.dir, "blobs") }

// Checkpoints is the store of the session's project, which has the versions of its files.
func (j *Journal) Checkpoints() *checkpoint.Store { return j.checkpoints() }

func (j *Journal) openCheckpoints() *checkpoint.Store { return j.checkpointsOf(j.header()) }

func (j *Journal) checkpointsOf(header event.Header) *checkpoint.Store {
	return checkpoint.Open(filepath.Join(j.store.Dir, ".checkpoints"), cmp.Or(header.Origin, header.Workspace), j.ID)
}

// Put stores a blob durably in the session's own folder, and returns its name.
func (j *Journal) Put(data []byte) (string, error) {
	name := event.Hash(data)
	if _, err := j.getOwn(name); err == nil {
		return name, nil
	}
	if err := durable.WriteFile(filepath.Join(j.blobs(), name), data); err != nil {
		return "", j.failed(err)
	}
	return name, nil
}

// Get returns a blob, checked against its name. The session's own folder has its images, the small snapshots
// that came with an import, and those from before there were checkpoints.
func (j *Journal) Get(name string) ([]byte, error) {
	if data, err := j.getOwn(name); err == nil {
		return data, nil
	}
	return j.Checkpoints().Get(name)
}

// BlobSize is the size in bytes of a blob in the session's own folder, or 0. It reads none of it.
func (j *Journal) BlobSize(name string) int {
	info, err := os.Stat(filepath.Join(j.blobs(), filepath.Base(name)))
	if err != nil {
		return 0
	}
	return int(info.Size())
}

func (j *Journal) getOwn(name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(j.blobs(), filepath.Base(name)))
	if err != nil || event.Hash(data) != name {
		return nil, fmt.Errorf("snapshot %.12s in %s is missing or damaged", name, j.blobs())
	}
	return data, nil
}

// shareBlobs gives a fork the blobs of j. A blob never changes, so a hard link is as good as a copy.
func (j *Journal) shareBlobs(to *Journal) error {
	if err := j.Checkpoints().ShareWith(to.ID); err != nil {
		return err
	}
	entries, err := os.ReadDir(j.blobs())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := durable.MakeDir(to.blobs()); err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if os.Link(filepath.Join(j.blobs(), name), filepath.Join(to.blobs(), name)) == nil {
			continue
		}
		// Some file systems have no hard links. A damaged blob stays behind.
		if data, err := j.getOwn(name); err == nil {
			if _, err := to.Put(data); err != nil {
				return err
			}
		}
	}
	return durable.SyncDir(to.blobs())
}
