package journal

import (
	"bufio"
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/core/event"
)

// Peek is Read from the start and without the lock, so it works beside a writer and
// changes nothing. Records of the types in skip are verified, but not passed on.
func (j *Journal) Peek(skip []string, apply func(event.Record) error) error {
	f, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return j.unknown()
	} else if err != nil {
		return err
	}
	defer f.Close()
	if len(skip) > 0 {
		if skimmed, ok := skim(f, skip); ok {
			for _, r := range skimmed {
				if err := apply(r); err != nil {
					return j.Damaged(r.Seq, err)
				}
			}
			return nil
		}
	}
	reader := j.store.journal(j.ID)
	reader.file = f
	return reader.Read(func(r event.Record) error {
		if slices.Contains(skip, r.Body.Type()) {
			return nil
		}
		return apply(r)
	})
}

// skim does not parse what it skips. It gives up at any line that is not sound, and
// leaves it to Read to tell a torn write from damage.
func skim(f *os.File, skip []string) (records []event.Record, ok bool) {
	lines := bufio.NewScanner(f)
	lines.Buffer(make([]byte, 32<<10), math.MaxInt)
	for seq := 1; lines.Scan(); seq++ {
		line := lines.Bytes()
		_, rest, _ := bytes.Cut(line, []byte(typeKey))
		name, _, _ := bytes.Cut(rest, []byte(dataKey))
		if slices.Contains(skip, string(name)) {
			if _, ok := verify(line); !ok {
				return nil, false
			}
			continue
		}
		r, err := decode(line)
		if err != nil || r.Seq != seq {
			return nil, false
		}
		records = append(records, r)
	}
	return records, lines.Err() == nil && len(records) > 0
}

// Busy reports whether a process holds the lock. One that wants it just now waits out this look.
func (j *Journal) Busy() bool {
	lock := flock.New(filepath.Join(j.dir, "lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Size is the length of the file, or -1.
func (j *Journal) Size() int64 {
	info, err := os.Stat(j.path)
	if err != nil {
		return -1
	}
	return info.Size()
}
