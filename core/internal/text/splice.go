package text

import (
	"strings"
	"unicode/utf8"
)

// Edit replaces Text[From:To] of a Doc.
type Edit struct {
	From, To int
	With     string
}

// Splice returns the file's bytes after edits, which are in order and apart.
// Only what really differs is encoded anew: the start and the end that an edit
// repeats keep their bytes, as do whole lines that it repeats in between.
func (d *Doc) Splice(edits ...Edit) ([]byte, error) {
	out := make([]byte, 0, len(d.raw))
	cursor, copied := cursor{doc: d, raw: d.bom}, 0
	for _, whole := range edits {
		for _, e := range d.narrow(whole) {
			with, err := d.Encode(e.With)
			if err != nil {
				return nil, err
			}
			out = append(append(out, d.raw[copied:cursor.seek(e.From)]...), with...)
			copied = cursor.seek(e.To)
		}
	}
	return append(out, d.raw[copied:]...), nil
}

// narrow splits an edit into the parts that change something.
func (d *Doc) narrow(e Edit) []Edit {
	e.With = Normal(e.With)
	old, next := strings.SplitAfter(d.Text[e.From:e.To], "\n"), strings.SplitAfter(e.With, "\n")
	var edits []Edit
	at, i, j := e.From, 0, 0
	for _, pair := range append(commonLines(old, next), [2]int{len(old), len(next)}) {
		gone := strings.Join(old[i:pair[0]], "")
		edits = d.around(edits, Edit{at, at + len(gone), strings.Join(next[j:pair[1]], "")}, "\n", "\ufffd")
		if at += len(gone); pair[0] < len(old) {
			at += len(old[pair[0]])
		}
		i, j = pair[0]+1, pair[1]+1
	}
	return edits
}

// around appends the parts of e that lie between the marks that it repeats. A mark
// may stand for several spellings, as a line end or a damaged byte does.
func (d *Doc) around(edits []Edit, e Edit, marks ...string) []Edit {
	if e = d.trim(e); e.From == e.To && e.With == "" {
		return edits
	} else if len(marks) == 0 {
		return append(edits, e)
	}
	old, next := strings.Split(d.Text[e.From:e.To], marks[0]), strings.Split(e.With, marks[0])
	if len(old) != len(next) {
		return d.around(edits, e, marks[1:]...)
	}
	for i, part := range old {
		edits = d.around(edits, Edit{e.From, e.From + len(part), next[i]}, marks[1:]...)
		e.From += len(part) + len(marks[0])
	}
	return edits
}

// commonLines pairs equal lines of a and b, in order. It looks only a little
// ahead, which keeps it linear; a missed pair costs no more than encoding a line anew.
func commonLines(a, b []string) (pairs [][2]int) {
	const ahead = 64
	for i, j := 0, 0; i < len(a) && j < len(b); i, j = i+1, j+1 {
	search:
		for distance := range ahead {
			for skip := 0; skip <= distance; skip++ {
				if x, y := i+skip, j+distance-skip; x < len(a) && y < len(b) && a[x] == b[y] {
					i, j = x, y
					pairs = append(pairs, [2]int{i, j})
					break search
				}
			}
		}
	}
	return pairs
}

// trim leaves out of an edit the characters that it repeats at either end.
func (d *Doc) trim(e Edit) Edit {
	for e.From < e.To && e.With != "" {
		r, size := utf8.DecodeRuneInString(e.With)
		if was, _ := utf8.DecodeRuneInString(d.Text[e.From:]); was != r {
			break
		}
		e.From, e.With = e.From+utf8.RuneLen(r), e.With[size:]
	}
	for e.From < e.To && e.With != "" {
		r, size := utf8.DecodeLastRuneInString(e.With)
		if was, _ := utf8.DecodeLastRuneInString(d.Text[:e.To]); was != r {
			break
		}
		e.To, e.With = e.To-utf8.RuneLen(r), e.With[:len(e.With)-size]
	}
	return e
}

// cursor walks a Doc's text and its bytes together, forwards.
type cursor struct {
	doc       *Doc
	text, raw int
}

// seek returns the offset in the bytes of an offset in the text.
func (c *cursor) seek(offset int) int {
	d := c.doc
	for c.text < offset {
		r, size := d.codec.next(d.raw[c.raw:])
		// The CRs before an LF are not in the text.
		if c.raw += size; r != '\r' || d.Text[c.text] == '\r' || d.eol == "\r" {
			c.text += utf8.RuneLen(r)
		}
	}
	return c.raw
}
