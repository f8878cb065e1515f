package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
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

// Grep returns the first lines that match, by the name of their file, and how many match in all.
func Grep(ctx context.Context, scope Scope, q Query) (files []Found, total int, err error) {
	first := ranking{most: q.Most}
	scanners := sync.Pool{New: func() any { return newScanner(ctx, q) }}
	err = walk(ctx, scope, func(f file) {
		if f.link {
			return
		}
		in, err := f.in.open(f.base)
		if err != nil {
			return
		}
		defer in.Close()
		s := scanners.Get().(*scanner)
		defer scanners.Put(s)
		// A binary has no lines, and a file that fails part-way is searched that far.
		if found, _ := s.scan(in, first.wants(f.name)); found.count > 0 {
			found.Name = f.name
			first.add(found)
		}
	})
	if errors.Is(err, syscall.ENOTDIR) {
		return grepFile(ctx, scope, q)
	}
	files = first.trim()
	if over := first.held - q.Most; over > 0 {
		last := &files[len(files)-1]
		last.keep(last.count-over, q.Context)
	}
	return files, first.total, err
}

func grepFile(ctx context.Context, scope Scope, q Query) ([]Found, int, error) {
	f, _, err := scope.Place.Open()
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	defer report(scope.Progress, new(atomic.Int64))()
	found, err := newScanner(ctx, q).scan(f, true)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", scope.Place.Short, err)
	}
	return []Found{found}, found.count, ctx.Err()
}

// keep drops all but the first matches and their context.
func (f *Found) keep(matches, context int) {
	last := 0
	cut := slices.IndexFunc(f.Lines, func(line Line) bool {
		if matches == 0 {
			return line.Match || line.Number > last+context
		}
		if line.Match {
			matches, last = matches-1, line.Number
		}
		return false
	})
	if cut >= 0 {
		f.Lines = f.Lines[:cut]
	}
}
