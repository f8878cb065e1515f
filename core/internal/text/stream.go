package text

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"
)

// Stream decodes a file that is too large to hold, in the encoding that its start
// is in. CRLF is left as it is, and so may be any damage in UTF-8.
func Stream(from io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(from, 64<<10)
	whole, _ := in.Peek(in.Size()) // a failure comes again at the first Read
	start := whole
	if end := bytes.LastIndexByte(start, '\n'); end > sniffed {
		start = start[:end] // not in the middle of a character
	}
	c, bom, err := detect(start)
	if err != nil {
		return nil, err
	}
	cr := onlyCR(c, whole[bom:])
	if _, err = in.Discard(bom); c.name == "UTF-8" && !cr {
		return in, err
	}
	return &decoder{in: in, codec: c, cr: cr}, err
}

// onlyCR reports whether raw has lines, and all of them end in a lone CR.
func onlyCR(c codec, raw []byte) (found bool) {
	for len(raw) > 0 {
		r, size := c.next(raw)
		if r == '\n' {
			return false
		}
		found, raw = found || r == '\r', raw[size:]
	}
	return found
}

type decoder struct {
	in    *bufio.Reader
	codec codec
	cr    bool // a lone CR ends a line
	last  rune
	out   []byte
}

func (d *decoder) Read(p []byte) (int, error) {
	if len(d.out) == 0 {
		raw, err := d.in.Peek(d.in.Size())
		if len(raw) == 0 {
			return 0, err
		}
		used := 0
		for used < len(raw) && (err != nil || used+utf8.UTFMax <= len(raw)) {
			r, size := d.codec.next(raw[used:])
			switch {
			case d.cr && r == '\r':
				d.out = append(d.out, '\n')
			case !d.cr || r != '\n' || d.last != '\r':
				d.out = utf8.AppendRune(d.out, r)
			}
			d.last, used = r, used+size
		}
		_, _ = d.in.Discard(used) // they are buffered
	}
	n := copy(p, d.out)
	d.out = d.out[n:]
	return n, nil
}

// IsPlain reports whether the file that begins with start can be searched as it is.
func IsPlain(start []byte) bool {
	if len(start) > 0 && start[0] >= 0xef || bytes.IndexByte(start[:min(len(start), sniffed)], 0) >= 0 {
		return false
	}
	if bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(start, '\r') >= 0 {
		return false
	}
	return utf8.Valid(start[:bytes.LastIndexByte(start, '\n')+1]) && (len(start) > sniffed || utf8.Valid(start))
}
