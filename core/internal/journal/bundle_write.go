package journal

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tenon/tenon/core/event"
)

// Encode writes the bundle with these blobs as JSON, a record or a blob at a time. No write ends inside a character.
func (b Bundle) Encode(to io.Writer, blobs []Blob) error {
	format := 1
	if slices.ContainsFunc(blobs, func(blob Blob) bool { return blob.InPieces }) {
		format = bundleFormat
	}
	w := &bundleWriter{to: to}
	w.text(fmt.Sprintf("{\n \"tenon_export\": %d,\n \"id\": ", format))
	w.value(b.ID)

	w.begin("records", "[]")
	for _, r := range b.Records {
		w.item()
		w.value(recordJSON[any]{r.Seq, r.Time, r.Body.Type(), r.Body})
	}
	w.begin("blobs", "{}")
	joined := w.blobs(blobs)
	w.begin("joined", "{}")
	for _, name := range slices.Sorted(maps.Keys(joined)) {
		w.key(name)
		w.value(joined[name])
	}
	w.begin("output", "[]")
	for _, text := range b.Spills {
		w.item()
		w.value(text)
	}
	w.end()
	w.text("\n}\n")
	return w.err
}

// blobs writes each blob or piece once, and returns the names of the pieces of each blob that it has cut.
func (w *bundleWriter) blobs(blobs []Blob) (joined map[string][]string) {
	joined = map[string][]string{}
	written := map[string]bool{}
	for _, blob := range blobs {
		if w.err != nil {
			break
		}
		var data []byte
		data, w.err = blob.Read()
		for _, piece := range piecesOf(data, blob.InPieces) {
			name := event.Hash(piece)
			if blob.InPieces {
				joined[blob.Name] = append(joined[blob.Name], name)
			}
			if written[name] {
				continue
			}
			written[name] = true
			w.key(name)
			w.text(`"`)
			encoder := base64.NewEncoder(base64.StdEncoding, w)
			_, _ = encoder.Write(piece) // w keeps the error
			_ = encoder.Close()
			w.text(`"`)
		}
	}
	return joined
}

// bundleWriter keeps its first error, and writes nothing after that.
type bundleWriter struct {
	to  io.Writer
	err error

	// These are of the section that is being written.
	section, brackets string
	hasItems          bool
}

func (w *bundleWriter) Write(p []byte) (n int, _ error) {
	if w.err == nil {
		n, w.err = w.to.Write(p)
	}
	return n, w.err
}

func (w *bundleWriter) text(s string) { _, _ = io.WriteString(w, s) }

// value indents v as an item of a section.
func (w *bundleWriter) value(v any) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("  ", " ")
	if w.err == nil {
		w.err = encoder.Encode(v)
	}
	_, _ = w.Write(bytes.TrimSuffix(buf.Bytes(), []byte("\n")))
}

// begin ends a section and starts the next. One that gets no item is left out.
func (w *bundleWriter) begin(section, brackets string) {
	w.end()
	w.section, w.brackets = section, brackets
}

func (w *bundleWriter) end() {
	if w.hasItems {
		w.text("\n " + w.brackets[1:])
	}
	w.hasItems = false
}

// item comes before each value of a list.
func (w *bundleWriter) item() {
	if w.hasItems {
		w.text(",\n  ")
	} else {
		w.text(fmt.Sprintf(",\n %q: %c\n  ", w.section, w.brackets[0]))
	}
	w.hasItems = true
}

// key comes before each value of an object.
func (w *bundleWriter) key(name string) {
	w.item()
	w.value(name)
	w.text(": ")
}
