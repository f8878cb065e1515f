package journal

import (
	"bufio"
	"errors"
	"io/fs"
	"os"

	"github.com/tenon/tenon/core/event"
)

// Peek is Read from the start and without the lock, so it works beside a writer and changes nothing. It also returns
// a journal from which to read again what it has read. That parses each record anew, so the caller may change them.
func (j *Journal) Peek(apply func(event.Record) error) (*Journal, error) {
	reader := j.store.journal(j.ID)
	reader.past.maxTail = 0
	f, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return reader, j.unknown()
	}
	if err != nil {
		return reader, err
	}
	reader.file = f
	defer reader.closeFile()
	return reader, reader.Read(apply)
}

// Follow is Read without the lock, so it works beside a writer. A line that is half written waits for the next call.
func (j *Journal) Follow(apply func(event.Record) error) error {
	defer j.closeFile()
	if err := j.openFile(os.O_RDONLY); err != nil {
		return err
	}
	if j.Read(apply) == nil {
		return nil
	}
	// A writer may have replaced a torn last line as it was being read. Real damage is found again.
	return j.Read(apply)
}

// Size is the length of the file, or -1.
func (j *Journal) Size() int64 {
	info, err := os.Stat(j.path)
	if err != nil {
		return -1
	}
	return info.Size()
}

func (j *Journal) exists() bool { return j.Size() >= 0 }

// header reads the first line alone. It is zero if that cannot be read.
func (j *Journal) header() event.Header {
	f, err := os.Open(j.path)
	if err != nil {
		return event.Header{}
	}
	defer f.Close()
	line, _ := bufio.NewReader(f).ReadBytes('\n') // what is cut short fails its checksum
	r, _ := decode(trim(line))
	header, _ := r.Body.(event.Header)
	return header
}
