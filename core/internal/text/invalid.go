package text

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// AskEncoding goes with text in which Escape has shown invalid bytes.
const AskEncoding = `the file is not UTF-8, and its odd bytes are shown as \xNN: ` +
	`give encoding, such as windows-1252, gbk or shift_jis`

var (
	errSplit = errors.New("the edit begins or ends inside what may be one character; " +
		"give the file's encoding, or change whole words")
	escaped = regexp.MustCompile(`\\x[89A-F][0-9A-F]`)
)

// Escape shows each byte that is not UTF-8 as \xNN.
func Escape(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02X`, s[0])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// HasInvalid reports whether some bytes are not valid in the encoding that the file was read in.
func (d *Doc) HasInvalid() bool { return d.invalid }

// unknownEncoding reports whether the file was read as UTF-8 and is not, even if the caller named UTF-8.
func (d *Doc) unknownEncoding() bool { return d.invalid && d.bom == 0 && d.encoding.IsUTF8() }

// Notice is what a reader should know about the file's encoding, if anything.
func (d *Doc) Notice() string {
	switch {
	case d.unknownEncoding():
		return AskEncoding
	case d.invalid && d.encoding.IsUTF8():
		return `bytes that are not valid UTF-8 are shown as \xNN`
	case d.invalid:
		return fmt.Sprintf("some bytes are not valid in %s, and are shown as \ufffd: it may have another encoding",
			d.encoding)
	case d.AlsoUTF8():
		return fmt.Sprintf("read as %s, but it is valid UTF-8 too: give encoding to say which it is", d.encoding)
	case d.bom == 0 && !d.encoding.IsUTF8():
		return "read as " + d.encoding.String()
	}
	return ""
}

// AlsoUTF8 reports whether a file that was read in another encoding would give other, valid text as UTF-8.
func (d *Doc) AlsoUTF8() bool { return d.encoding.AlsoUTF8(d.raw) }

// AlsoUTF8 reports whether the bytes of a file with no BOM give other text in this encoding than in
// UTF-8, in which they are valid.
func (e Encoding) AlsoUTF8(raw []byte) bool {
	_, bom := e.withBOM(raw)
	switch {
	case bom > 0 || e.IsUTF8() || len(raw) == 0 || !utf8.Valid(raw):
		return false
	case e.IsUTF16(): // in which a space or a line end has a NUL
		return bytes.IndexByte(raw, 0) < 0
	}
	return !IsASCII(string(raw))
}

// IsASCII reports whether s is the same bytes in UTF-8 and in the legacy encodings.
func IsASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// Unescaper returns a function that turns back what Escape made of this file's invalid bytes. Any other \xNN is plain
// text. It searches the file at most once, however often it is called.
func (d *Doc) Unescaper() func(string) (string, error) {
	search := sync.OnceValues(d.invalidBytes)
	return func(s string) (string, error) {
		if !d.invalid || !escaped.MatchString(s) {
			return s, nil
		}
		isInvalid, ambiguous := search()
		for _, literal := range ambiguous {
			if strings.Contains(s, literal) {
				return "", fmt.Errorf("%s is in the file both as text and as a byte; give the file's encoding", literal)
			}
		}
		return escaped.ReplaceAllStringFunc(s, func(escape string) string {
			if b := byteOf(escape); isInvalid[b] {
				return string([]byte{b})
			}
			return escape
		}), nil
	}
}

// invalidBytes marks the file's invalid bytes, and lists those of their escapes that it also holds as text.
func (d *Doc) invalidBytes() (isInvalid [256]bool, ambiguous []string) {
	for i, r := range d.Text {
		if r == utf8.RuneError && !strings.HasPrefix(d.Text[i:], "\ufffd") {
			isInvalid[d.Text[i]] = true
		}
	}
	for _, literal := range escaped.FindAllString(d.Text, -1) {
		if isInvalid[byteOf(literal)] && !slices.Contains(ambiguous, literal) {
			ambiguous = append(ambiguous, literal)
		}
	}
	return isInvalid, ambiguous
}

func byteOf(escape string) byte {
	b, _ := strconv.ParseUint(escape[2:], 16, 8) // it matched escaped
	return byte(b)
}

// maySplit reports whether an offset in the bytes may be inside a character, in some
// encoding. In Big5, GBK and Shift-JIS a high byte may be followed by one from '@' up, and in
// GB18030 a character may be a high byte, a digit, a high byte and a digit.
func maySplit(raw []byte, at int) bool {
	high := func(i int) bool { return i >= 0 && i < len(raw) && raw[i] >= utf8.RuneSelf }
	digit := func(i int) bool { return i >= 0 && i < len(raw) && raw[i] >= '0' && raw[i] <= '9' }
	if at >= len(raw) {
		return false
	}
	return high(at-1) && (raw[at] >= '@' || digit(at)) || high(at-2) && digit(at-1) && high(at)
}

// checkWritable refuses new text that cannot be written safely in a file with invalid bytes.
func (d *Doc) checkWritable(with string) error {
	if !utf8.ValidString(with) {
		return errors.New(`an odd byte (\xNN) can be kept where it is or removed, but not added or moved; ` +
			`give the file's encoding`)
	}
	for _, r := range with {
		switch {
		case r >= utf8.RuneSelf && d.unknownEncoding():
			return fmt.Errorf("%q (%U) cannot be written, "+
				"because the file is not UTF-8 and its encoding is not known; give encoding", r, r)
		case r == utf8.RuneError && d.invalid:
			return errors.New("\ufffd stands for an odd byte, " +
				"which can be kept where it is or removed, but not added or moved")
		}
	}
	return nil
}
