package text

import (
	"cmp"
	"slices"
	"strings"
)

// loosely matches whole lines without the white space at their ends.
func loosely(lines []string, old, with string) (edits []Edit) {
	want := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	if strings.TrimSpace(old) == "" {
		return nil
	}
	same := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	for i, at := 0, 0; i+len(want) <= len(lines) && len(edits) <= maxCounted; i, at = i+1, at+len(lines[i]) {
		have := lines[i : i+len(want)]
		if !slices.EqualFunc(have, want, same) {
			continue
		}
		span := strings.Join(have, "")
		e := Edit{From: at, To: at + len(strings.TrimSuffix(span, "\n"))}
		var ok bool
		if e.With, ok = reindent(with, want, have); strings.HasSuffix(old, "\n") {
			if e.To = at + len(span); !strings.HasSuffix(span, "\n") {
				e.With = strings.TrimSuffix(e.With, "\n") // the file has no final newline
			}
		}
		if ok {
			edits = append(edits, e)
		}
	}
	return edits
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// reindent indents text as the file does, going by how the lines in want stand
// in the file as have. A line that text repeats stays as the file has it. It fails
// if no one scale and shift explains them all.
func reindent(text string, want, have []string) (string, bool) {
	const widest = 8
	var pairs [][2]string
	unit := "" // of the file's indentation, if these lines show it
	for i := range want {
		if strings.TrimSpace(want[i]) != "" {
			pairs = append(pairs, [2]string{indentOf(want[i]), indentOf(have[i])})
			if indent := indentOf(have[i]); indent != "" && unit != "\t" {
				unit = indent[:1]
			}
		}
	}
	// Try each width of a tab: first those that need no shift, and the usual ones first.
	for _, shifted := range []bool{false, true} {
		for _, tab := range []int{4, 2, widest, 3} {
			columns := func(indent string) int { return len(indent) + (tab-1)*strings.Count(indent, "\t") }
			shift := columns(pairs[0][1]) - columns(pairs[0][0])
			if (shift != 0) != shifted || slices.ContainsFunc(pairs, func(p [2]string) bool { return columns(p[1])-columns(p[0]) != shift }) {
				continue
			}
			lines := strings.Split(text, "\n")
			repeated := commonLines(want, lines)
			for i, line := range lines {
				if indent := indentOf(line); indent != line && (unit != "" || shifted) {
					by := cmp.Or(unit, indent+" ")[:1]
					width, per := max(columns(indent)+shift, 0), columns(by)
					lines[i] = strings.Repeat(by, width/per) + strings.Repeat(" ", width%per) + line[len(indent):]
				}
			}
			for _, pair := range repeated {
				// What follows the last line end of text is no line of its own.
				if pair[1] < len(lines)-1 || lines[pair[1]] != "" {
					lines[pair[1]] = strings.TrimSuffix(have[pair[0]], "\n")
				}
			}
			return strings.Join(lines, "\n"), true
		}
	}
	return "", false
}
