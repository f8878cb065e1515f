package core

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/fake"
)

// meter keeps only the sizes of what is written to it.
type meter struct{ total, largest int }

func (m *meter) Write(p []byte) (int, error) {
	m.total += len(p)
	m.largest = max(m.largest, len(p))
	return len(p), nil
}

// withVersions stores a session that names so many files of that size, which share nothing.
func (r *rig) withVersions(count, size int) string {
	var versions []string
	var changes []event.Change
	random := rand.NewChaCha8([32]byte{})
	for n := range count {
		version := make([]byte, size)
		_, _ = random.Read(version) // which never fails
		versions = append(versions, string(version))
		changes = append(changes, event.Change{Path: fmt.Sprint(r.work, "/", n), After: event.Hash(version)})
	}
	return r.written(versions, changing(changes...)...)
}

// withEdits stores a session whose turns each change one line of a file, and returns its first and last versions.
func (r *rig) withEdits(count, lines int) (id, first, last string) {
	content := make([]string, lines)
	for i := range content {
		content[i] = fmt.Sprintf("line %06d of a long file\n", i)
	}
	versions := []string{strings.Join(content, "")}
	bodies := []event.Body{event.End{Reason: event.Done}}
	for n := range count {
		content[n*7919%lines] = fmt.Sprintln("edit", n)
		versions = append(versions, strings.Join(content, ""))
		bodies = append(bodies, event.Prompt{Parts: []event.Part{{Text: "edit"}}, Steps: 9})
		bodies = append(bodies, event.Observed{Changes: []event.Change{{
			Path: filepath.Join(r.work, "a.txt"), Before: hash(versions[n]), After: hash(versions[n+1]),
		}}}, event.End{Reason: event.Done})
	}
	return r.written(versions, bodies...), versions[0], versions[count]
}

func TestManyEditsOfALargeFileTravelInLittleMoreThanItsSize(t *testing.T) {
	from, to := newRig(t), newRig(t)
	id, first, last := from.withEdits(8, 16_000)
	export := from.export(id)
	if len(export) > 3*len(first) {
		t.Errorf("9 versions of %d bytes take %d", len(first), len(export))
	}
	id, _ = to.bring(export)
	fake.Equal(t, "that it is as small when it is exported again", len(to.export(id)) < len(export)+2000, true)
	to.write("a.txt", last)
	to.say(to.open(id), "/rewind 2")
	fake.Equal(t, "that the first version is back", to.tree() == strings.TrimSpace("a.txt="+first), true)
}

func TestAnExportWithPiecesKeepsImporting(t *testing.T) {
	r := newRig(t)
	sample, err := os.ReadFile("../testdata/export-v2.json")
	r.must(err)
	id, _ := r.bring(string(sample))
	r.write("a.txt", "oak\nash\n")
	r.say(r.open(id), "/undo")
	fake.Equal(t, "the workspace", r.tree(), "a.txt=oak\nelm")
}

func TestAnExportIsWrittenInPieces(t *testing.T) {
	const count, size = 10, 100_000
	r := newRig(t)
	write, err := r.Archive().Export(r.withVersions(count, size))
	r.must(err)
	var written meter
	r.must(write(&written))
	if written.total < count*size || written.largest > size {
		t.Errorf("it wrote %d bytes, and %d at once", written.total, written.largest)
	}
}

func TestAnExportPastItsLimitIsRefusedBeforeItIsWritten(t *testing.T) {
	r := newRig(t)
	_, err := r.Archive().Export(r.withVersions(97, 2<<20)) // which are 259 MiB in base64
	fake.Has(t, fmt.Sprint(err), "over the limit of 256 MiB", "copy its journal")
}
