package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/history"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/model"
)

// These are said only to a model that has the tool.
const (
	searchable = "\n\n[Nothing is lost: " + history.ToolName + " finds any earlier message or result, word for word.]"
	reopenable = "\n[" + history.ToolName + " reopens it: id %s]"
)

func resultID(call int) string { return fmt.Sprint("result-", call) }
func promptID(turn int) string { return fmt.Sprint("user-", turn+1) }

func steerID(at event.Position, i int) string {
	return fmt.Sprintf("user-%d.%d.%d", at.Turn+1, at.Step, i+1)
}

// withID returns a list with one more ID, unless that is empty or there already. It leaves the old list as it is.
func withID(ids []string, id string) []string {
	if id == "" || slices.Contains(ids, id) {
		return ids
	}
	return append(slices.Clip(ids), id)
}

// History lists all that a turn has held, with the work of the sub-agents that it started. I is the turn's index.
// Earlier searches are left out, as they only repeat.
func History(t *machine.Turn, i int, ofSubAgent bool) []history.Entry {
	turn := fmt.Sprint(", turn ", i+1)
	asker := "the user" + turn
	if ofSubAgent {
		asker = "the task"
		turn = ""
	}
	entries := []history.Entry{messageEntry(promptID(i), asker, t.Parts)}
	for j, step := range t.Steps {
		if said := strings.Join(step.Text, ""); said != "" {
			id := fmt.Sprintf("reply-%d.%d", i+1, j)
			entries = append(entries, history.Entry{ID: id, About: "a reply" + turn, Text: said})
		}
		for _, c := range step.Calls {
			entries = append(entries, callEntries(c, turn)...)
		}
		if step.Nudge != "" {
			id := fmt.Sprintf("note-%d.%d", i+1, j)
			entries = append(entries, history.Entry{ID: id, About: "a note of tenon's" + turn, Text: step.Nudge})
		}
		for k, steer := range step.Steers {
			id := steerID(event.Position{Turn: i, Step: j}, k)
			entries = append(entries, messageEntry(id, "the user"+turn, steer.Parts))
		}
	}
	return entries
}

func messageEntry(id, about string, parts []event.Part) history.Entry {
	e := history.Entry{ID: id, About: about, Text: Typed(parts)}
	for _, part := range parts {
		if part.Image != "" {
			e.Images = append(e.Images, part)
		} else if part.Source() != "" && part.Text != "" {
			e.Text += block("mention", part.Source(), part.Text)
		}
	}
	return e
}

func callEntries(c *machine.Call, turn string) []history.Entry {
	if c.Tool == history.ToolName {
		return nil
	}
	id := fmt.Sprint("call-", c.ID)
	entries := []history.Entry{{ID: id, About: fmt.Sprintf("a call of %.80s%s", c.Tool, turn), Text: c.Args}}
	if c.Agent != nil {
		for _, e := range History(c.Agent.Last(), 0, true) {
			e.ID = id + "/" + e.ID
			e.About = "in a sub-agent, " + e.About + turn
			entries = append(entries, e)
		}
	}
	if r := c.Result; r != nil {
		about := fmt.Sprintf("the result of %s (%.80s, %s)%s", id, c.Tool, r.Status, turn)
		entries = append(entries, history.Entry{ID: resultID(c.ID), About: about, Text: r.Text, Images: r.Images})
	}
	return entries
}

func isSearch(t model.Tool) bool { return t.Name == history.ToolName }

// offered leaves search_session out until there is something to look for. The list then changes along with the start
// of the conversation, so the cache loses little more.
func (c *Conversation) offered(tools []model.Tool) []model.Tool {
	if c.past.Summary != "" || slices.ContainsFunc(c.entries, func(e entry) bool { return len(e.shortened) > 0 }) {
		return tools
	}
	return slices.DeleteFunc(slices.Clone(tools), isSearch)
}
