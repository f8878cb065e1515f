package timeline

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/internal/markdown"
)

func facts(id string, s core.Stored) [][2]string {
	facts := [][2]string{
		{"Session", id}, {"Workspace", s.Workspace}, {"State", State(s.State, s.Waiting)}, {"Turns", fmt.Sprint(s.Turns)},
	}
	if usage := Usage(s.Spent); usage != "" {
		facts = append(facts, [2]string{"Usage", usage})
	}
	return facts
}

// Text is the timeline for a terminal. What is not tenon's own is indented, so it cannot pass for an entry.
// No write to out ends inside a character or a line break.
func Text(out io.Writer, id string, s core.Stored, all bool) {
	const indent = "\n                    "
	for _, fact := range facts(id, s) {
		fmt.Fprintf(out, "%-10s%s\n", fact[0], strings.ReplaceAll(fact[1], "\n", " "))
	}
	fmt.Fprint(out, "\n")
	for e := range entriesOf(s.Records) {
		if e.optional && !all {
			continue
		}
		if e.long && !all {
			e.body = shorten(e.body)
		}
		if e.turn > 0 {
			fmt.Fprintf(out, "\nTurn %d, %s\n", e.turn, e.time.Local().Format(time.DateOnly))
		}
		text := strings.Trim(e.head+"\n"+e.body, "\r\n")
		text = strings.ReplaceAll(text, "\n", indent)
		line := fmt.Sprintf("%s  %-9s %s", e.time.Local().Format(time.TimeOnly), e.label, text)
		fmt.Fprint(out, strings.ReplaceAll(line, indent+"\n", "\n\n")+"\n")
	}
}

// shorten keeps the first and last lines of a text, and the start of each.
func shorten(text string) string {
	const ends, width = 2, 100
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if left := len(lines) - 2*ends; left > 1 {
		lines = slices.Concat(lines[:ends], []string{fmt.Sprintf("[%d more lines]", left)}, lines[len(lines)-ends:])
	}
	for i, line := range lines {
		if runes := []rune(line); len(runes) > width {
			lines[i] = string(runes[:width-1]) + "…"
		}
	}
	return strings.Join(lines, "\n")
}

// Markdown is the whole timeline as a page. All that is not tenon's own is quoted as
// code, so the page loads nothing and has no heading or link but its own.
func Markdown(out io.Writer, id string, s core.Stored) {
	fmt.Fprintf(out, "# %s\n\n", markdown.Code(cmp.Or(s.Title, id)))
	for _, fact := range facts(id, s) {
		fmt.Fprintf(out, "- %s: %s\n", fact[0], markdown.Code(fact[1]))
	}
	for e := range entriesOf(s.Records) {
		if e.optional && e.label != "thought" {
			continue
		}
		if e.turn > 0 {
			fmt.Fprintf(out, "\n## Turn %d, %s\n", e.turn, e.time.Format("2006-01-02 15:04 MST"))
		}
		fmt.Fprintf(out, "\n**%s%s**", strings.ToUpper(e.label[:1]), e.label[1:])
		if strings.Contains(e.head, "\n") {
			e.body = e.head + "\n" + e.body
		} else if e.head != "" {
			fmt.Fprint(out, " "+markdown.Code(e.head))
		}
		fmt.Fprint(out, "\n")
		if strings.TrimSpace(e.body) != "" {
			fmt.Fprint(out, "\n"+markdown.Block(e.body)+"\n")
		}
	}
}

// State is a session's state for a person, who wants to know which of the running ones need an answer.
func State(state string, waiting bool) string {
	if waiting {
		return "waiting"
	}
	return state
}
