package paint

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/bridge/internal/program"
)

// Code is source, highlighted and wrapped, with no newline at the end.
// The language is a name or a file's name; one that is not known gives plain text.
func (s Style) Code(language, source string) string {
	var rows []string
	sc := newScanner(language)
	for line := range strings.Lines(program.Printable(source)) {
		rows = append(rows, s.wrap(sc.line(strings.TrimSuffix(line, "\n")), s.room(0), false)...)
	}
	return strings.Join(rows, "\n")
}

// A scanner finds comments, strings, numbers and keywords, a line at a time.
// It may be copied, to try a line that is not whole yet.
type scanner struct {
	syntax *syntax
	inside *stretch // the comment or string that the last line left open
}

func newScanner(info string) scanner {
	name, _, _ := strings.Cut(strings.ToLower(info), " ")
	name, _, _ = strings.Cut(name, ",")
	name = path.Base(name)
	return scanner{syntax: syntaxes()[name[strings.LastIndexByte(name, '.')+1:]]}
}

func (sc *scanner) line(line string) []span {
	if sc.syntax == nil {
		return []span{{text: line}}
	}
	if sc.syntax.byFirst != nil && line != "" {
		return []span{{line, sc.syntax.byFirst[line[0]]}}
	}
	var spans []span
	for at := 0; at < len(line); {
		size, i := sc.token(line[:at], line[at:])
		spans = append(spans, span{line[at : at+size], i})
		at += size
	}
	if sc.inside != nil && !sc.inside.long {
		sc.inside = nil
	}
	return spans
}

// token is the size and the ink of what rest starts with.
func (sc *scanner) token(before, rest string) (int, ink) {
	if sc.inside != nil {
		return sc.close(rest, 0)
	}
	previous, _ := utf8.DecodeLastRuneInString(before)
	for i := range sc.syntax.stretches {
		st := &sc.syntax.stretches[i]
		if strings.HasPrefix(rest, st.open) && (!st.spaced || before == "" || unicode.IsSpace(previous)) && (!st.char || isChar(rest)) {
			sc.inside = st
			return sc.close(rest, len(st.open))
		}
	}
	first, _ := utf8.DecodeRuneInString(rest)
	number := unicode.IsDigit(first)
	size := len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool { return inWord(r) || number && r == '.' }))
	word := rest[:size]
	if sc.syntax.anyCase {
		word = strings.ToLower(word)
	}
	switch {
	case size == 0:
		return 1, ""
	case number:
		return size, yellow
	case sc.syntax.keywords[word] && previous != '.' && previous != '-':
		return size, magenta
	case sc.syntax.tags && (previous == '<' || strings.HasSuffix(before, "</")):
		return size, magenta
	case sc.syntax.keys != "" && strings.HasPrefix(strings.TrimLeft(rest[size:], " "), sc.syntax.keys):
		return size, cyan
	}
	return size, ""
}

// close looks for the end of the open stretch.
func (sc *scanner) close(rest string, at int) (int, ink) {
	st := sc.inside
	for ; st.close != "" && at < len(rest); at++ {
		if strings.HasPrefix(rest[at:], st.close) {
			sc.inside, at = nil, at+len(st.close)
			if sc.syntax.keys != "" && strings.HasPrefix(rest[at:], sc.syntax.keys) {
				return at, cyan
			}
			return at, st.ink
		}
		if st.escapes && rest[at] == '\\' {
			at++
		}
	}
	return len(rest), st.ink
}

// inWord takes in all beyond ASCII, so that no token ends within a character.
func inWord(r rune) bool {
	return r == '_' || r >= utf8.RuneSelf || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// isChar tells 'a' and '\n' from a lifetime or a prime.
func isChar(text string) bool {
	r, size := utf8.DecodeRuneInString(text[1:])
	return r == '\\' || strings.HasPrefix(text[1+size:], "'")
}
