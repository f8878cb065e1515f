package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// word is an argument as far as it is known before the shell runs.
type word struct {
	text    string
	glob    bool // the shell expands it to names
	unknown bool // it holds an expansion
}

func (w word) known() bool { return !w.glob && !w.unknown }

func (w word) String() string {
	if w.unknown {
		return "?"
	}
	return w.text
}

func hasUnknown(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.unknown })
}

// doubleQuoteEscapes undoes the escapes that hold between double quotes.
var doubleQuoteEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, "\\`", "`")

func wordOf(source *syntax.Word) (w word) {
	var text strings.Builder
	for _, part := range source.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(p.Value); i++ {
				switch c := p.Value[i]; {
				case c == '\\' && i+1 < len(p.Value):
					i++
				case c == '*' || c == '?' || c == '[' && len(p.Value) > 1:
					w.glob = true
				}
				text.WriteByte(p.Value[i])
			}
		case *syntax.SglQuoted:
			w.unknown = w.unknown || p.Dollar && strings.Contains(p.Value, `\`)
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					text.WriteString(doubleQuoteEscapes.Replace(lit.Value))
				} else {
					w.unknown = true
				}
			}
		default:
			w.unknown = true
		}
	}
	w.text = text.String()
	// Braces can spell anything, and "~user" is a folder that only the shell knows.
	if strings.Contains(w.text, "{") && expandsBraces(*source) {
		w.unknown = true
	}
	if strings.HasPrefix(w.text, "~") && !rooted(w.text) || strings.Contains(w.text, forCR) {
		w.unknown = true
	}
	return w
}

// expandsBraces takes a copy of the word, since SplitBraces changes it.
func expandsBraces(w syntax.Word) bool {
	return syntax.SplitBraces(&w) && slices.ContainsFunc(w.Parts, func(p syntax.WordPart) bool {
		_, isBraces := p.(*syntax.BraceExp)
		return isBraces
	})
}

// among reports whether name is one of the words of list.
func among(name, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == name {
			return true
		}
	}
	return false
}

const harmlessVariables = "LANG TZ TERM COLUMNS LINES NO_COLOR FORCE_COLOR CI DEBUG VERBOSE PORT GOOS GOARCH " +
	"CGO_ENABLED GOMAXPROCS NODE_ENV RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE"

// harmless reports whether setting a variable leaves alone which programs run and what they load.
func harmless(name string) bool {
	// A name in lower case is a script's own, except for the few that programs read.
	local := name == strings.ToLower(name) && !strings.Contains(name, "proxy") && !strings.HasPrefix(name, "npm_")
	return local || strings.HasPrefix(name, "LC_") || among(name, harmlessVariables)
}

// arguments are a program's, split by the usual conventions.
type arguments struct {
	flags    []string // each short one by itself; a long one without its value
	operands []word
	values   []word // of the flags that take one
	unknown  bool   // some word could be anything, a flag too
}

// parse knows which flags take a value from valued.
func parse(words []word, valued string) (args arguments) {
	for i := 0; i < len(words); i++ {
		w := words[i]
		args.unknown = args.unknown || w.unknown
		takesNext := false
		switch {
		case w.text == "--" && w.known():
			args.flags = append(args.flags, "--")
			args.operands = append(args.operands, words[i+1:]...)
			return args
		case len(w.text) < 2 || w.text[0] != '-':
			args.operands = append(args.operands, w)
		case w.text[1] == '-':
			name, value, attached := strings.Cut(w.text, "=")
			args.flags = append(args.flags, name)
			takesNext = !attached && among(name, valued)
			if attached {
				args.values = append(args.values, word{value, w.glob, w.unknown})
			}
		default:
			for j := 1; j < len(w.text); j++ {
				flag := "-" + w.text[j:j+1]
				args.flags = append(args.flags, flag)
				if among(flag, valued) {
					takesNext = j == len(w.text)-1
					if !takesNext {
						args.values = append(args.values, word{w.text[j+1:], w.glob, w.unknown})
					}
					break
				}
			}
		}
		if takesNext && i+1 < len(words) {
			i++
			args.values = append(args.values, words[i])
			args.unknown = args.unknown || words[i].unknown
		}
	}
	return args
}

// has reports whether any of the flags in list was given. A long one may be cut short.
func (args arguments) has(list string) bool {
	for want := range strings.FieldsSeq(list) {
		matches := func(flag string) bool { return flag == want || len(flag) > 2 && strings.HasPrefix(want, flag) }
		if slices.ContainsFunc(args.flags, matches) {
			return true
		}
	}
	return false
}

// operand is the text of operand i, or "".
func (args arguments) operand(i int) string {
	if i >= len(args.operands) {
		return ""
	}
	return args.operands[i].String()
}
