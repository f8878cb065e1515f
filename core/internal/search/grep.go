package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/tenon/tenon/core/internal/text"
)

const (
	window   = 128 << 10 // bytes read at a time, which stay in a core's cache
	maxLine  = 32 << 20  // a longer line is searched in pieces
	lineShow = 400       // bytes shown of a line
)

// Query is what to search for.
type Query struct {
	Pattern *Pattern
	Context int
	Most    int                 // matches to return the lines of
	Mask    func(string) string // applied to a line before it is cut short
}

// Found is a file with its first matching lines and those around them.
type Found struct {
	Name  string // from the start of the search; empty if that is the file itself
	Lines []Line
	count int
}

// Line is a line of a file, or the part of a long one around its first match.
type Line struct {
	Number int
	Text   string
	Match  bool
}

// Grep returns the first files that match, and the number of matching lines in all.
func Grep(ctx context.Context, scope Scope, q Query) (files []Found, total int, err error) {
	first := ranking{most: q.Most}
	scanners := sync.Pool{New: func() any { return &scanner{ctx: ctx, q: q, matcher: q.Pattern.matcher(), buf: make([]byte, window)} }}
	search := func(name string, in io.Reader) {
		s := scanners.Get().(*scanner)
		defer scanners.Put(s)
		if found := s.scan(in, first.wants(name)); found.count > 0 {
			found.Name = name
			first.add(found)
		}
	}
	err = walk(ctx, scope, func(f file) {
		if f.link {
			return
		}
		if in, err := f.in.open(f.base); err == nil {
			defer in.Close()
			search(f.name, in)
		}
	})
	if errors.Is(err, syscall.ENOTDIR) {
		f, _, openErr := scope.Place.Open()
		if openErr != nil {
			return nil, 0, openErr
		}
		defer f.Close()
		search("", f)
		err = ctx.Err()
	}
	return first.trim(), first.total, err
}

// scanner searches one file at a time, in flat memory.
type scanner struct {
	ctx     context.Context
	q       Query
	matcher *matcher
	buf     []byte

	found   Found
	collect bool // lines are still wanted, and not only their count
	number  int  // of the line that starts at the position reached
	after   int  // lines of context still owed to the last match
	before  []Line
}

func (s *scanner) scan(in io.Reader, collect bool) Found {
	s.found, s.collect, s.number, s.after, s.before = Found{}, collect, 1, 0, nil
	n, ended := fill(in, s.buf)
	if !text.IsPlain(s.buf[:n], s.q.Pattern.ascii && !collect) {
		decoded, err := text.Stream(io.MultiReader(bytes.NewReader(bytes.Clone(s.buf[:n])), in))
		if err != nil {
			return Found{}
		}
		in = decoded
		n, ended = fill(in, s.buf)
	}
	for s.ctx.Err() == nil {
		whole := bytes.LastIndexByte(s.buf[:n], '\n') + 1
		if ended || whole == 0 && n >= maxLine {
			whole = n
		}
		if s.lines(s.buf[:whole], ended); ended {
			break
		}
		if n = copy(s.buf, s.buf[whole:n]); n > len(s.buf)/2 && len(s.buf) < maxLine {
			s.buf = append(s.buf, make([]byte, len(s.buf))...)
		}
		more, end := fill(in, s.buf[n:])
		n, ended = n+more, end
	}
	return s.found
}

// fill reads until buf is full. A file that fails part-way is searched that far.
func fill(in io.Reader, buf []byte) (n int, ended bool) {
	n, err := io.ReadFull(in, buf)
	return n, err != nil
}

// lines searches whole lines.
func (s *scanner) lines(data []byte, last bool) {
	for {
		start, end := s.matcher.next(data)
		if start < 0 {
			if s.collect && (!last || s.after > 0) {
				s.pass(data)
			}
			return
		}
		if s.collect {
			s.pass(data[:start])
		}
		if s.found.count++; s.found.count > s.q.Most {
			s.collect = false
		}
		if s.collect {
			s.found.Lines = append(append(s.found.Lines, s.before...), s.line(data[start:end], s.number, true))
			s.number, s.after, s.before = s.number+1, s.q.Context, nil
		}
		data = data[min(end+1, len(data)):]
	}
}

// pass goes over lines that do not match, and keeps those that are context.
func (s *scanner) pass(data []byte) {
	for ; s.after > 0 && len(data) > 0; s.after-- {
		var line []byte
		line, data, _ = bytes.Cut(data, []byte("\n"))
		s.found.Lines = append(s.found.Lines, s.line(line, s.number, false))
		s.number++
	}
	s.number += bytes.Count(data, []byte("\n"))
	var tail []Line
	for len(tail) < s.q.Context && len(data) > 0 {
		start := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
		tail = append([]Line{s.line(data[start:len(data)-1], s.number-len(tail)-1, false)}, tail...)
		data = data[:start]
	}
	s.before = append(s.before, tail...)
	s.before = s.before[max(len(s.before)-s.q.Context, 0):]
}

func (s *scanner) line(raw []byte, number int, match bool) Line {
	raw = bytes.TrimSuffix(raw, []byte("\r"))
	shown := s.q.Mask(string(raw))
	if len(shown) > lineShow {
		from := 0
		if at := s.q.Pattern.re.FindStringIndex(shown); match && at != nil {
			for from = max(at[0]-lineShow/4, 0); from > 0 && !utf8.RuneStart(shown[from]); {
				from--
			}
		}
		part := text.Head(shown[from:], lineShow)
		if from+len(part) < len(shown) {
			part += "…"
		}
		if shown = strings.Clone(part); from > 0 {
			shown = "…" + part
		}
	}
	return Line{number, text.Valid(shown), match}
}
