package display

import (
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/permissions"
)

// These are the plain text that both chats and "tenon run" print.

// TooLate is said of an answer to a question that has been closed.
const TooLate = "Your answer came too late, and does not count."

// Words is a stored message much as the user typed it.
func Words(parts []event.Part, workspace string) string {
	var text strings.Builder
	for _, part := range parts {
		if part.Path != "" {
			part.Path = strings.ReplaceAll(Short(part.Path, workspace), " ", `\ `)
		}
		if part.Source() != "" {
			part.Text = "@" + part.Source()
		} else if part.Image != "" {
			part.Text = "[image]"
		}
		text.WriteString(part.Text)
	}
	return text.String()
}

// ShellPrompt is what stands before a command: "$ ", after the type of the sub-agent that runs it.
func ShellPrompt(a event.Action) string {
	if by, ok := strings.CutSuffix(a.Title, a.Command); ok {
		return by + "$ "
	}
	return "$ "
}

// Checklist is a to-do list as plain lines.
func Checklist(todos []event.Todo) string {
	marks := map[event.Progress]string{event.Pending: "[ ]", event.InProgress: "[>]", event.Completed: "[x]"}
	var lines []string
	for _, todo := range todos {
		lines = append(lines, marks[todo.Status]+" "+todo.Text)
	}
	return strings.Join(lines, "\n")
}

// Gist is the first line of a failed call's result, without a last sentence that only leads to the rest.
func Gist(result string) string {
	line, _, _ := strings.Cut(result, "\n")
	if end := strings.LastIndex(line, ". "); end > 0 && strings.HasSuffix(line, ":") {
		return line[:end+1]
	}
	return line
}

// Detail is what a question shows besides a call's title and diffs. Where the tool
// says nothing of what it would do, that is its arguments.
func Detail(c *transcript.Call) string {
	a := c.Judged.Action
	if a.Detail == "" && a.Command == "" && len(a.Paths) == 0 && a.Risk != permissions.Read {
		return c.Args
	}
	return a.Detail
}
