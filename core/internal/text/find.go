package text

import (
	"fmt"
	"slices"
	"strings"
)

// maxPlaces is how many places one edit may change.
const maxPlaces = 100_000

// Miss says that the text to replace is not in the file, or is there more than once.
type Miss struct {
	Problem string
	Nearest string // numbered lines of the file
}

func (m *Miss) Error() string {
	if m.Nearest == "" {
		return m.Problem
	}
	return m.Problem + ". The nearest lines:\n" + m.Nearest
}

// Find returns the edits that replace old. Text that differs from the file only
// in its indentation and trailing spaces is found too, if it is there once. Lines
// that an error quotes go through mask.
func (d *Doc) Find(old, with string, all bool, mask func(string) string) ([]Edit, error) {
	old, with = Normal(old), Normal(with)
	if old == "" {
		return []Edit{{With: with}}, nil
	}
	var edits []Edit
	for at := 0; len(edits) <= maxPlaces; {
		i := strings.Index(d.Text[at:], old)
		if i < 0 {
			break
		}
		edits = append(edits, Edit{at + i, at + i + len(old), with})
		if at += i + 1; all { // otherwise two places that overlap count as two
			at += len(old) - 1
		}
	}
	switch {
	case len(edits) > maxPlaces && all:
		return nil, fmt.Errorf("old_text is in more than %d places, which is the limit; use a command for this", maxPlaces)
	case len(edits) == 1, len(edits) > 1 && all:
		return edits, nil
	}
	lines := strings.SplitAfter(d.Text, "\n")
	if len(edits) == 0 {
		if edits = loosely(lines, old, with); len(edits) == 1 {
			return edits, nil
		}
	}
	if len(edits) == 0 {
		first, count := nearest(lines, old)
		return nil, &Miss{"old_text is not in the file; copy it exactly, without the line numbers", quote(lines, first-1, first+min(count, 20)+1, mask)}
	}
	miss := &Miss{Problem: fmt.Sprintf("old_text is in %d places; quote more of the lines around it, or set replace_all", len(edits))}
	for _, e := range edits[:min(len(edits), 5)] {
		line := strings.Count(d.Text[:e.From], "\n")
		miss.Nearest += quote(lines, line-1, line+2, mask) + "--\n"
	}
	miss.Nearest = strings.TrimSuffix(miss.Nearest, "--\n")
	return nil, miss
}

func quote(lines []string, from, to int, mask func(string) string) string {
	var out strings.Builder
	for i := max(from, 0); i < min(to, len(lines)) && lines[i] != ""; i++ {
		fmt.Fprintf(&out, "%d\t%s\n", i+1, Head(mask(Head(strings.TrimSuffix(lines[i], "\n"), 4096)), 300))
	}
	return out.String()
}

// loosely matches whole lines without the white space at their ends.
func loosely(lines []string, old, with string) (edits []Edit) {
	want := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	if strings.TrimSpace(old) == "" {
		return nil
	}
	same := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	for i, at := 0, 0; i+len(want) <= len(lines) && len(edits) < 100; i, at = i+1, at+len(lines[i]) {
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
// in the file as have. It fails if no one scale and shift explains them all.
func reindent(text string, want, have []string) (string, bool) {
	const widest = 8
	var pairs [][2]string
	unit := " "
	for i := range want {
		if strings.TrimSpace(want[i]) != "" {
			pairs = append(pairs, [2]string{indentOf(want[i]), indentOf(have[i])})
			if strings.HasPrefix(have[i], "\t") {
				unit = "\t"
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
			for i, line := range lines {
				if indent := indentOf(line); indent != line {
					width, per := max(columns(indent)+shift, 0), columns(unit)
					lines[i] = strings.Repeat(unit, width/per) + strings.Repeat(" ", width%per) + line[len(indent):]
				}
			}
			return strings.Join(lines, "\n"), true
		}
	}
	return "", false
}

// nearest finds the run of lines that is most like old, by the pairs of letters they share.
func nearest(lines []string, old string) (first, count int) {
	var pairs [1 << 16]bool
	for i := 1; i < len(old); i++ {
		pairs[int(old[i-1])<<8|int(old[i])] = true
	}
	count = strings.Count(strings.TrimSuffix(old, "\n"), "\n") + 1
	scores := make([]int, len(lines))
	sum, best := 0, 0
	for n, line := range lines {
		line = strings.TrimSpace(line)
		for i := 1; i < len(line); i++ {
			if scores[n]--; pairs[int(line[i-1])<<8|int(line[i])] {
				scores[n] += 3
			}
		}
		if sum += scores[n]; n >= count {
			sum -= scores[n-count]
		}
		if sum > best {
			first, best = max(n-count+1, 0), sum
		}
	}
	return first, count
}
