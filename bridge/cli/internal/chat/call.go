package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
)

// What is shown of a call that asks nothing. The journal has all of it.
const (
	diffLines = 40
	headLines = 5
	tailLines = 15
	maxLine   = 1000 // bytes of a line of output
)

// call is one that has no result yet. Calls run side by side, so each is printed
// whole when it is settled, and until then is among the live lines.
type call struct {
	*transcript.Call
	announced bool
	output    output
}

func (t *scrollback) call(of *transcript.Call) *call {
	i := slices.IndexFunc(t.calls, func(c *call) bool { return c.Call == of })
	if i < 0 {
		i = len(t.calls)
		t.calls = append(t.calls, &call{Call: of, output: output{whole: t.whole || of.Origin == event.FromUser}})
	}
	return t.calls[i]
}

func (t *scrollback) Judged(c *transcript.Call) {
	t.call(c)
	if c.Waiting() {
		t.asked = append(t.asked, c)
	}
}

// Requested prints a request that needs no answer. One that does is put like any question.
func (t *scrollback) Requested(request *transcript.Call) {
	if request.Waiting() {
		t.Judged(request)
		return
	}
	t.announce(&call{Call: request}, diffLines)
	if denial := display.Denial(request); denial != "" {
		t.add(t.hanging("  ", t.style.Bad, denial))
	}
}

// Started prints nothing: a running call is among the live lines.
func (t *scrollback) Started(*transcript.Call) {}

func (t *scrollback) Output(c *transcript.Call, text string) { t.call(c).output.write(text) }

func (t *scrollback) title(a event.Action) string {
	s := t.style
	s.Width = max(s.Width-2, 1)
	switch {
	case a.Question != nil:
		lines := []string{beside(s.Accent("? "), s.Markdown(a.Question.Text))}
		for i, choice := range a.Question.Choices {
			lines = append(lines, t.hanging(s.Accent(fmt.Sprintf("  %d. ", i+1)), plain, choice))
		}
		return strings.Join(lines, "\n")
	case a.Todos != nil:
		return t.hanging(s.Accent("• "), plain, a.Title+"\n"+display.Checklist(a.Todos))
	case a.Command != "":
		return t.hanging(s.Accent(display.ShellPrompt(a)), s.Bold, a.Command)
	}
	return beside(s.Accent("• "), s.Markdown(a.Title))
}

// announce prints a call's title and diffs, once.
func (t *scrollback) announce(c *call, limit int) {
	if c.announced || c.Seq == 0 {
		return
	}
	c.announced = true
	if c.Origin == event.FromUser { // its prompt says the same
		return
	}
	title := t.title(c.Judged.Action)
	if t.tight && limit > 0 {
		t.add(title)
	} else {
		t.block(title)
	}
	t.tight = true
	if e := c.Judged.Entropy; e != nil {
		t.add(t.hanging("  ", t.style.Dim, display.EntropyBar(*e)))
	}
	for _, d := range display.Diffs(t.session, c.Judged.Action) {
		if d.Old != d.New {
			t.add(t.clip(t.style.Diff(display.Short(d.Path, t.transcript.Workspace), d.Old, d.New), limit))
		}
	}
}

func (t *scrollback) Answered(answered *transcript.Call) {
	c, a := t.call(answered), answered.Answer
	if c == t.unanswered {
		t.unanswered = nil
	}
	if c.During != nil { // a request ends with its answer
		t.forget(c)
	}
	t.announce(c, diffLines)
	switch {
	case a.Choice == event.Withdrawn:
		t.add(t.hanging("  ", t.style.Dim, "The call has ended, and needs no answer."))
	case isPlan(c.Judged) && a.Text == "" && a.Choice.Approves():
		t.add(t.hanging("  ", t.style.Good, "Approved."))
	case a.Choice == event.Always:
		t.add(t.hanging("  ", t.style.Good, "Allowed, now and always."))
	case a.Choice == event.Auto:
		t.add(t.hanging("  ", t.style.Good, "Allowed, and switched to auto mode."))
	case a.Choice == event.Reject:
		t.add(t.hanging("  ", t.style.Bad, strings.TrimSpace("Rejected. "+a.Text)))
	case a.Text != "":
		t.add(t.clip(t.hanging(t.style.Accent("  > "), t.style.Bold, a.Text), promptLines))
	case a.Choice == event.Approve:
		t.add(t.hanging("  ", t.style.Good, "Allowed."))
	}
}

func (t *scrollback) Settled(c *transcript.Call) { t.printResult(t.call(c), *c.Result) }

func (t *scrollback) forget(c *call) {
	t.calls = slices.DeleteFunc(t.calls, func(other *call) bool { return other == c })
}

func (t *scrollback) printResult(c *call, r event.Result) {
	t.forget(c)
	if r.Status == event.NotRun && !c.Started {
		return
	}
	t.announce(c, diffLines)
	for _, line := range c.output.lines() {
		t.add(t.hanging("  ", t.style.Dim, line))
	}
	if b := c.Background; b != nil {
		t.add(t.hanging("  ", t.style.Dim, "It runs in the background as "+b.ID+"."))
	}
	switch r.Status {
	case event.OK, event.NotRun, event.Rejected:
	case event.DryRun:
		t.add(t.hanging("  ", t.style.Dim, r.Text))
	case event.Unknown:
		t.add(t.hanging("  ", t.style.Warn, display.Unsettled))
	default:
		why := display.Gist(display.ResultText(c.Call, r))
		if r.Exit != nil {
			why = fmt.Sprint("Exit code ", *r.Exit)
		}
		t.add(t.clip(t.hanging("  ", t.style.Bad, cmp.Or(why, string(r.Status))), headLines))
	}
	for _, line := range display.ObservedOf(c.Call, t.transcript.Workspace).PlainLines() {
		t.add(t.hanging("  ", plain, line))
	}
}

// output keeps the first and the last lines that a call printed.
type output struct {
	whole   bool // it keeps all
	kept    []string
	dropped int
	partial string
}

func (o *output) write(text string) {
	for line := range strings.Lines(text) {
		o.partial += line
		// A progress bar draws itself anew after each carriage return.
		o.partial = o.partial[strings.LastIndexByte(strings.TrimRight(o.partial, "\r\n"), '\r')+1:]
		if !o.whole && len(o.partial) > maxLine {
			o.partial = strings.ToValidUTF8(o.partial[:maxLine], "") + "…"
		}
		if !strings.HasSuffix(line, "\n") {
			return
		}
		o.kept = append(o.kept, o.partial)
		o.partial = ""
		if !o.whole && len(o.kept) > headLines+tailLines {
			o.kept = slices.Delete(o.kept, headLines, headLines+1)
			o.dropped++
		}
	}
}

// tail is the last n of lines.
func (o *output) tail(n int) []string {
	end := output{kept: o.kept[max(len(o.kept)-n, 0):], partial: o.partial}
	lines := end.lines()
	return lines[max(len(lines)-n, 0):]
}

// lines leaves out a program's own colours, which would be shown as escapes.
func (o *output) lines() []string {
	lines := slices.Clone(o.kept)
	if o.partial != "" {
		lines = append(lines, o.partial)
	}
	for i, line := range lines {
		lines[i] = ansi.Strip(strings.TrimRight(line, "\r\n"))
	}
	if o.dropped > 0 {
		lines = slices.Insert(lines, headLines, moreLines(o.dropped))
	}
	return lines
}
