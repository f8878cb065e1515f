// Package spill keeps a text that is too long for a model in a file, and gives the model its
// start, its end and the path. Of the core it imports only text.
package spill

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/internal/durable"
	"github.com/tenon/tenon/permissions/fsync"
)

const (
	// MaxWhole is the size in bytes of the longest text that a model gets whole.
	MaxWhole = 64 << 10
	// MaxPreview is how many bytes it gets of a longer one.
	MaxPreview = MaxWhole / 4

	maxFile = 256 << 20 // bytes that a file takes from the start of a text
	maxTail = 1 << 20   // bytes that it takes from the end of a text that is longer still
)

// Buffer gathers a text of any length in bounded memory. The zero value keeps no file.
type Buffer struct {
	// Dir is the folder for the file.
	Dir string
	// Output says that the text is a program's. Less of it is given whole, and of the rest, what looks like failures.
	Output bool

	failures failures

	size int
	head []byte // the start, or all of a short text
	tail []byte // the end, at least maxTail bytes of it

	file    *os.File // under a temporary name; nil while the text is short
	hash    hash.Hash
	written int
	err     error // the first write error; nothing is written after it
}

// Len is the size of the text so far.
func (b *Buffer) Len() int { return b.size }

// Add appends whole characters of UTF-8, in which secrets are already masked.
func (b *Buffer) Add(s string) {
	before := b.size
	b.size += len(s)
	if b.Output {
		b.failures.add(s)
	}
	if b.size <= b.maxWhole() {
		b.head = append(b.head, s...)
		return
	}
	if before <= b.maxWhole() { // the text has just become long, so the file must get all of it so far
		s = string(b.head) + s
		before = 0
		b.head = []byte(text.Head(s, MaxPreview/2))
		b.create()
	}
	if before < maxFile {
		b.write(text.Head(s, maxFile-before))
	}
	b.tail = append(b.tail, text.Tail(s, 2*maxTail)...)
	if len(b.tail) > 2*maxTail {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-maxTail:]...)
	}
}

// maxWhole is not lowered where there is no file, since what is left out would be lost.
func (b *Buffer) maxWhole() int {
	if b.Output && b.Dir != "" {
		return maxExcerpt
	}
	return MaxWhole
}

func (b *Buffer) create() {
	if b.Dir == "" {
		return
	}
	b.hash = sha256.New()
	b.err = durable.MakeDir(b.Dir)
	if b.err == nil {
		b.file, b.err = os.CreateTemp(b.Dir, ".tmp-*")
	}
}

func (b *Buffer) write(s string) {
	if b.file == nil || b.err != nil {
		return
	}
	b.written += len(s)
	// A NUL would make the file a binary, which read_file and grep refuse.
	_, b.err = io.WriteString(io.MultiWriter(b.file, b.hash), strings.ReplaceAll(s, "\x00", "␀"))
}

// Take empties the buffer. It returns a short text whole. Of a long one it returns the start,
// the end, and a note that says how much of the rest is kept and where.
func (b *Buffer) Take() string {
	defer b.Discard()
	if b.size <= b.maxWhole() {
		return string(b.head)
	}
	preview := b.preview()
	if b.Dir == "" {
		return preview + "\n[The rest is not kept; send the output to a file, or print less.]"
	}
	lost := b.writeEnd()
	path, err := b.commit()
	switch {
	case err != nil:
		return preview + fmt.Sprintf("\n[The rest could not be kept: %v]", err)
	case lost > 0:
		subject := fmt.Sprintf("It is over the limit of %d MiB. All but %d bytes near its end is", maxFile>>20, lost)
		return preview + note(subject, path)
	}
	return preview + note("All of it is", path)
}

func (b *Buffer) preview() string {
	end := text.Tail(string(b.tail), MaxPreview/2)
	if b.Output {
		return b.failures.excerpt(string(b.head), end, b.size)
	}
	return string(b.head) + text.Gap(b.size-len(b.head)-len(end)) + end
}

// writeEnd adds the end of a text that is past maxFile, and returns how many bytes the file lacks.
func (b *Buffer) writeEnd() (lost int) {
	unwritten := b.size - b.written
	end := text.Tail(string(b.tail), min(unwritten, maxTail))
	lost = unwritten - len(end)
	if lost > 0 {
		b.write(text.Gap(lost))
	}
	b.write(end)
	return lost
}

// commit makes the file durable, under the name that Name gives its content.
func (b *Buffer) commit() (string, error) {
	if b.err != nil {
		return "", b.err
	}
	if err := errors.Join(fsync.File(b.file), b.file.Close()); err != nil {
		return "", err
	}
	path := filepath.Join(b.Dir, nameOf(b.hash.Sum(nil)))
	if err := os.Rename(b.file.Name(), path); err != nil {
		return "", err
	}
	b.file = nil
	return path, durable.SyncDir(b.Dir)
}

// Discard empties the buffer, and removes a file that was begun.
func (b *Buffer) Discard() {
	if b.file != nil {
		b.file.Close()
		_ = os.Remove(b.file.Name()) // failing that, it goes with the session's folder
	}
	*b = Buffer{Dir: b.Dir, Output: b.Output}
}

// Name returns the name of the file that holds content. An import moves the file and keeps the name.
func Name(content string) string {
	sum := sha256.Sum256([]byte(content))
	return nameOf(sum[:])
}

func nameOf(sum []byte) string { return hex.EncodeToString(sum)[:12] + ".txt" }
