package text

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"
)

// Stream decodes a file that is too large to hold, in the encoding that its start
// is in. Line ends are left as they are, and so is any damage in UTF-8.
func Stream(from io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(from, 64<<10)
	start, _ := in.Peek(in.Size()) // a failure comes again at the first Read
	if end := bytes.LastIndexByte(start, '\n'); end > sniffed {
		start = start[:end] // not in the middle of a character
	}
	c, bom, err := detect(start)
	if err != nil {
		return nil, err
	}
	if _, err = in.Discard(bom); c.name == "UTF-8" {
		return in, err
	}
	return &decoder{in: in, codec: c}, err
}

type decoder struct {
	in    *bufio.Reader
	codec codec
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
			d.out, used = utf8.AppendRune(d.out, r), used+size
		}
		_, _ = d.in.Discard(used) // they are buffered
	}
	n := copy(p, d.out)
	d.out = d.out[n:]
	return n, nil
}

// IsPlain reports whether the file that begins with start can be searched as it
// is. If only ASCII matters, a legacy encoding can, and is not looked for.
func IsPlain(start []byte, onlyASCII bool) bool {
	if len(start) > 0 && start[0] >= 0xef || bytes.IndexByte(start[:min(len(start), sniffed)], 0) >= 0 {
		return false
	}
	return onlyASCII || utf8.Valid(start[:bytes.LastIndexByte(start, '\n')+1]) && (len(start) > sniffed || utf8.Valid(start))
}
