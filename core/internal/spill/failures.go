package spill

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/permissions/wordset"
)

const (
	maxLine     = 300 // bytes that are kept of a line
	linesBefore = 4   // of context, where go test -v and Python print the cause
	linesAfter  = 16  // of context, where most others do
	linesNear   = 3   // of those, which count for more
	maxAlike    = 3   // lines of one shape, before more of them count for less
	maxShapes   = 10_000
)

// rank says which lines go first when not all fit. The lowest does.
type rank int

const (
	rankFailure  rank = iota // a test runner's or a compiler's word that something failed
	rankRepeated             // the same, like several before it
	rankNear                 // context next to a failure
	rankMention              // a line that only speaks of an error, as a log does
	rankFar                  // any other context
	rankNone
)

var (
	// passLine comes first, since the name of a test that passes may hold any word.
	passLine = regexp.MustCompile(`^\s*(ok\s|--- (PASS|SKIP)|=== (RUN|PAUSE|CONT|NAME)|# Subtest:|PASS\b|[✓✔√])|` +
		`\s(PASSED|SKIPPED|XFAIL)\b|\.\.\. (ok|ignored)$`)
	failureLine = regexp.MustCompile(`\b(FAIL|FAILED|FAILURE|FATAL|DATA RACE)\b|^\s*(not ok\b|[✕✖✗✘×●])|^E {3}|` +
		`::\S+ ERROR\b|^ERROR:? (test|\S+::)|^(panic|fatal|fatal error):|panicked at|` +
		`^Traceback|\w(Error|Exception)(:|$| \[)|` +
		`^\s*(error|Error)(\[\w+\])?:|[\d)]:? (- )?(fatal )?error\b( \w+)?:|^\S+\.go:\d+:\d+: |^npm (error|ERR!)|` +
		`\*\*\* .*Error|Segmentation fault|undefined reference`)

	// troubleWords make a line a mention, in either case.
	troubleWords = []string{
		"fail", "error", "err!", "fatal", "panic", "exception", "traceback", "assert", "not ok", "data race", " fault",
		"undefined", "denied", "not found", "no such", "cannot", "timed out", "✕", "✖", "✗", "✘", "×", "●",
	}
	// failureSigns are in the lines that failureLine matches and that have none of troubleWords.
	failureSigns = []string{"e   ", ".go:"}

	trouble = sync.OnceValue(func() *wordset.Set { return wordset.New(troubleWords...) })
	notable = sync.OnceValue(func() *wordset.Set { return wordset.New(slices.Concat(troubleWords, failureSigns)...) })
)

// line is a line of a text, cut to maxLine.
type line struct {
	text       string
	number     int // from 1
	start, end int // offsets in the text
	rank       rank
}

// shape is what is known of the lines that differ only in their digits.
type shape struct {
	passed bool
	rank   rank
	count  int
}

// failures finds the lines of a text that look like failures, and their context, in bounded memory.
type failures struct {
	found    []line
	size     [rankNone]int // the bytes in found of each rank
	overflow bool          // a failure was not put in found
	shapes   map[string]*shape

	open     line   // the line that has not ended yet
	before   []line // the last lines, if they are not in found
	left     int    // how many more lines are context of the last failure
	nearRank rank   // of the context next to the last failure
}

func (f *failures) add(s string) {
	for piece := range strings.Lines(s) {
		f.open.end += len(piece)
		piece, ended := strings.CutSuffix(piece, "\n")
		f.open.text += piece
		if len(f.open.text) > maxLine { // a verdict is at one end or the other
			f.open.text = text.Head(f.open.text, maxLine*2/3) + "…" + text.Tail(f.open.text, maxLine/3)
		}
		if ended {
			f.open.number++
			f.judge(f.open)
			f.open = line{number: f.open.number, start: f.open.end, end: f.open.end}
		}
	}
}

func (f *failures) judge(l line) {
	l.rank = rankNone
	if f.left == 0 && !notable().AnyIn(strings.ToLower(l.text)) {
		f.remember(l) // whether it passed is asked only if it becomes context
		return
	}
	shape := f.shapeOf(l.text)
	shape.count++
	switch {
	case shape.passed:
		f.left = 0
		f.before = f.before[:0]
		return
	case shape.count <= maxAlike:
		l.rank = shape.rank
	case shape.rank == rankFailure:
		l.rank = rankRepeated
	}
	f.place(l)
}

// place keeps a line at its own rank or as context, whichever is better, and the context that it calls for.
func (f *failures) place(l line) {
	own := l.rank
	if f.left > 0 {
		l.rank = min(l.rank, f.contextRank(linesAfter-f.left+1))
		f.left--
	}
	switch {
	case own == rankFailure:
		f.startContext(rankNear)
	case own == rankRepeated, own == rankMention && f.left == 0:
		f.startContext(rankFar)
	}
	if l.rank == rankNone {
		f.remember(l)
	} else {
		f.keep(l)
	}
}

// startContext keeps the lines before the present one, back to one that passed, and has the next ones kept.
func (f *failures) startContext(near rank) {
	f.nearRank = near
	f.left = linesAfter
	for i, l := range slices.Backward(f.before) {
		if passLine.MatchString(l.text) {
			break
		}
		l.rank = f.contextRank(len(f.before) - i)
		f.keep(l)
	}
	f.before = f.before[:0]
}

func (f *failures) contextRank(distance int) rank {
	if distance <= linesNear {
		return f.nearRank
	}
	return rankFar
}

func (f *failures) remember(l line) {
	if len(f.before) == linesBefore {
		f.before = slices.Delete(f.before, 0, 1)
	}
	f.before = append(f.before, l)
}

// keep takes more of each rank than an excerpt could, since some lines will be in its start or its end.
func (f *failures) keep(l line) {
	switch {
	case strings.TrimSpace(l.text) == "":
	case f.size[l.rank] > 2*maxExcerpt:
		f.overflow = f.overflow || l.rank <= rankRepeated
	default:
		l.text = strings.Clone(l.text) // or it would hold on to the whole piece that it came in
		f.size[l.rank] += len(l.text)
		f.found = append(f.found, l)
	}
}

// shapeOf judges each shape once, so that a long log does not wait for the patterns.
func (f *failures) shapeOf(text string) *shape {
	key := strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "0")
	if known := f.shapes[key]; known != nil {
		return known
	}
	s := &shape{passed: passLine.MatchString(text), rank: rankNone}
	switch {
	case s.passed:
	case failureLine.MatchString(text):
		s.rank = rankFailure
	case trouble().AnyIn(strings.ToLower(text)):
		s.rank = rankMention
	}
	if f.shapes == nil || len(f.shapes) == maxShapes {
		f.shapes = map[string]*shape{}
	}
	f.shapes[strings.Clone(key)] = s
	return s
}
