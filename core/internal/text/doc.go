// Package text is the one way between a file's bytes and the text that a model
// sees: UTF-8, with no BOM, and with lines that end in LF. An edit of that text
// is spliced into the original bytes, so every byte outside it stays as it was.
// No encoding is guessed: a file is in the one that its BOM or the caller names, or else in UTF-8.
//
// It imports nothing else of the core.
package text

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

// ErrBinary says that a file holds no text.
var ErrBinary = errors.New("it is a binary file, not text (for UTF-16 with no BOM, give encoding utf-16le or utf-16be)")

const (
	sniffSize  = 8000     // a file with no NUL in so many bytes is text, as in git
	sampleSize = 64 << 10 // how much of any other file decides whether it is
)

// Doc is a decoded file.
type Doc struct {
	// Text may hold bytes that are not valid UTF-8, which messages call odd bytes. Escape shows them.
	Text string

	raw      []byte
	decoded  string // what follows the BOM, with its own line ends
	encoding Encoding
	bom      int    // its size in bytes
	eol      string // what most lines end in; CR only if there is no LF at all
	mixed    bool   // some end in something else
	invalid  bool   // some bytes are not valid in the encoding
}

// Decode reads a file's bytes as UTF-8, or as its BOM says.
func Decode(raw []byte) (*Doc, error) { return Encoding{}.Decode(raw) }

// Decode reads a file's bytes in the encoding, or as its BOM says.
func (e Encoding) Decode(raw []byte) (*Doc, error) {
	d := &Doc{raw: raw, eol: "\n"}
	d.encoding, d.bom = e.withBOM(raw)
	if d.encoding.isBinary(raw) {
		return nil, ErrBinary
	}
	d.decoded = d.encoding.decode(raw[d.bom:])
	if d.encoding.IsUTF8() {
		d.invalid = !utf8.ValidString(d.decoded)
	} else {
		d.invalid = d.bom == 0 && strings.Contains(d.decoded, "\ufffd")
	}
	d.Text = d.decoded
	if crlf := strings.Count(d.Text, "\r\n"); crlf > 0 {
		lf := strings.Count(d.Text, "\n") - crlf
		d.Text = NormalizeEOL(d.Text)
		d.mixed = lf > 0
		if crlf > lf {
			d.eol = "\r\n"
		}
	} else if endsLinesInCR(d.Text) {
		d.eol = "\r"
		d.Text = strings.ReplaceAll(d.Text, "\r", "\n")
	}
	return d, nil
}

// isBinary judges a file by its start. Lines of text may hold a few NULs, as an export or a crash leaves.
func (e Encoding) isBinary(raw []byte) bool {
	if e.IsUTF16() {
		return bytes.HasPrefix(raw, []byte("\xff\xfe\x00\x00")) // UTF-32
	}
	if bytes.IndexByte(raw[:min(len(raw), sniffSize)], 0) < 0 {
		return false
	}
	raw = raw[:min(len(raw), sampleSize)]
	control := func(b byte) bool { return b < ' ' && strings.IndexByte("\x00\t\n\f\r\x1b", b) < 0 }
	manyNULs := bytes.Count(raw, []byte{0})*32 >= len(raw)
	return manyNULs || bytes.IndexByte(raw, '\n') < 0 || slices.ContainsFunc(raw, control)
}

func endsLinesInCR(s string) bool { return !strings.Contains(s, "\n") && strings.Contains(s, "\r") }

// NormalizeEOL turns CRLF into LF, and so too the CR CR LF of text that was converted twice.
func NormalizeEOL(s string) string {
	if !strings.Contains(s, "\r\n") {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for line := range strings.Lines(s) {
		if body, ended := strings.CutSuffix(line, "\n"); ended {
			out.WriteString(strings.TrimRight(body, "\r"))
			line = "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

// Encoding is what the file was read in.
func (d *Doc) Encoding() Encoding { return d.encoding }

// Plain reports whether the file is UTF-8 with no BOM and one kind of line end.
// Only such a file can pass through any editor's buffer and come back the same.
func (d *Doc) Plain() bool {
	return d.encoding.IsUTF8() && d.bom == 0 && !d.mixed && !d.invalid && bytes.IndexByte(d.raw, 0) < 0 &&
		bytes.Count(d.raw, []byte("\r")) == bytes.Count(d.raw, []byte("\r\n"))
}
