// Package text is the one way between a file's bytes and the text that a model
// sees: UTF-8, with no BOM, and with lines that end in LF. An edit of that text
// is spliced into the original bytes, so every byte outside it stays as it was.
package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ErrBinary says that a file holds no text.
var ErrBinary = errors.New("it is a binary file, not text")

// sniffed is how much of a file decides whether it is binary, as in git.
const sniffed = 8000

// Doc is a decoded file.
type Doc struct {
	Text string

	raw   []byte
	bom   int
	codec codec
	eol   string // what most lines end in; CR only if there is no LF at all
	mixed bool   // some end in something else
}

// codec is an encoding, one character at a time.
type codec struct {
	name string
	// next decodes the first character of b, and says how many bytes it takes.
	next   func(b []byte) (rune, int)
	encode func(s string) ([]byte, error)
}

func utf8Codec() codec {
	return codec{"UTF-8", utf8.DecodeRune, func(s string) ([]byte, error) { return []byte(s), nil }}
}

func utf16Codec(order interface {
	binary.ByteOrder
	binary.AppendByteOrder
},
) codec {
	next := func(b []byte) (rune, int) {
		if len(b) < 2 {
			return utf8.RuneError, len(b)
		}
		r := rune(order.Uint16(b))
		if !utf16.IsSurrogate(r) {
			return r, 2
		}
		if len(b) >= 4 {
			if r = utf16.DecodeRune(r, rune(order.Uint16(b[2:]))); r != utf8.RuneError {
				return r, 4
			}
		}
		return utf8.RuneError, 2
	}
	return codec{"UTF-16", next, func(s string) (out []byte, _ error) {
		for _, unit := range utf16.Encode([]rune(s)) {
			out = order.AppendUint16(out, unit)
		}
		return out, nil
	}}
}

// Decode reads a file's bytes as text.
func Decode(raw []byte) (*Doc, error) {
	d := &Doc{raw: raw, eol: "\n"}
	var err error
	if d.codec, d.bom, err = detect(raw); err != nil && hasStrayNULs(raw) {
		d.codec, d.bom, err = detect(bytes.ReplaceAll(raw, []byte{0}, []byte{' '}))
	}
	if err != nil {
		return nil, err
	}
	body := raw[d.bom:]
	if d.codec.name == "UTF-8" && utf8.Valid(body) {
		d.Text = string(body)
	} else {
		var out strings.Builder
		for len(body) > 0 {
			r, size := d.codec.next(body)
			out.WriteRune(r)
			body = body[size:]
		}
		d.Text = out.String()
	}
	if crlf := strings.Count(d.Text, "\r\n"); crlf > 0 {
		lf := strings.Count(d.Text, "\n") - crlf
		if d.mixed, d.Text = lf > 0, Normal(d.Text); crlf > lf {
			d.eol = "\r\n"
		}
	} else if endsLinesInCR(d.Text) {
		d.eol, d.Text = "\r", strings.ReplaceAll(d.Text, "\r", "\n")
	}
	return d, nil
}

func endsLinesInCR(s string) bool { return !strings.Contains(s, "\n") && strings.Contains(s, "\r") }

// Normal turns CRLF into LF, and so too the CR CR LF of text that was converted twice.
func Normal(s string) string {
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

func detect(raw []byte) (c codec, bom int, err error) {
	switch {
	case bytes.HasPrefix(raw, []byte("\xff\xfe\x00\x00")):
		return c, 0, ErrBinary
	case bytes.HasPrefix(raw, []byte("\xff\xfe")):
		return utf16Codec(binary.LittleEndian), 2, nil
	case bytes.HasPrefix(raw, []byte("\xfe\xff")):
		return utf16Codec(binary.BigEndian), 2, nil
	case bytes.IndexByte(raw[:min(len(raw), sniffed)], 0) >= 0:
		c, err = bareUTF16(raw[:min(len(raw), sniffed)])
		return c, 0, err
	case bytes.HasPrefix(raw, []byte("\ufeff")):
		return utf8Codec(), 3, nil
	case utf8.Valid(raw):
		return utf8Codec(), 0, nil
	}
	return legacy(raw), 0, nil
}

// hasStrayNULs reports whether raw is lines of text but for a few NULs, as an export or a crash leaves.
func hasStrayNULs(raw []byte) bool {
	control := func(b byte) bool { return b < ' ' && strings.IndexByte("\x00\t\n\f\r\x1b", b) < 0 }
	return bytes.Count(raw, []byte{0})*32 < len(raw) && bytes.IndexByte(raw, '\n') >= 0 && !slices.ContainsFunc(raw, control)
}

// bareUTF16 recognises UTF-16 with no BOM: mostly ASCII, and no control character.
func bareUTF16(start []byte) (codec, error) {
	for _, c := range []codec{utf16Codec(binary.LittleEndian), utf16Codec(binary.BigEndian)} {
		ascii, rest := 0, start
		for len(rest) >= 2 {
			r, size := c.next(rest)
			if r < ' ' && r != '\n' && r != '\r' && r != '\t' {
				break
			}
			if rest = rest[size:]; r < utf8.RuneSelf {
				ascii++
			}
		}
		if len(rest) == 0 && len(start) >= 8 && ascii*4 > len(start) {
			return c, nil
		}
	}
	return codec{}, ErrBinary
}

// Plain reports whether the file is UTF-8 with no BOM and one kind of line end.
// Only such a file can pass through an editor's buffer and come back the same.
func (d *Doc) Plain() bool {
	return d.codec.name == "UTF-8" && d.bom == 0 && !d.mixed && utf8.Valid(d.raw) && bytes.IndexByte(d.raw, 0) < 0 &&
		bytes.Count(d.raw, []byte("\r")) == bytes.Count(d.raw, []byte("\r\n"))
}

// Encode writes text in the file's encoding, with its line ends and no BOM.
func (d *Doc) Encode(text string) ([]byte, error) {
	out, err := d.codec.encode(strings.ReplaceAll(Normal(text), "\n", d.eol))
	if err != nil {
		return nil, fmt.Errorf("the file is in %s, and %w; write it as an escape, or ask the user to convert the file to UTF-8", d.codec.name, err)
	}
	return out, nil
}
