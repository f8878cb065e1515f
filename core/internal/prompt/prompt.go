// Package prompt turns a session's state into what a model is sent. History
// becomes messages only here, at the call, so any model can take over a session.
package prompt

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/model"
)

// System is the default system prompt.
//
//go:embed system.md
var System string

// goOn follows a reply that was cut, since few models take a history that ends with their own words.
const goOn = "[Your reply was cut off there. Go on from that point, without repeating it.]"

// Request builds the conversation so far. Every call in it is followed by a result.
func Request(s *machine.State, blob func(name string) ([]byte, error)) model.Request {
	b := builder{model: s.Settings.Model, blob: blob}
	for _, t := range s.Turns {
		b.prompt(t)
		for _, step := range t.Steps[1:] {
			b.step(step)
		}
	}
	b.yieldFloor()
	system := fmt.Sprintf("%s\n\nWorkspace: %s", strings.TrimSpace(cmp.Or(s.Settings.System, s.Header.System)), s.Header.Workspace)
	if len(s.Settings.Dirs) > 0 {
		system += "\nAlso in the workspace: " + strings.Join(s.Settings.Dirs, ", ")
	}
	return model.Request{System: system, Messages: b.messages, Effort: s.Settings.Effort}
}

type builder struct {
	model    string
	blob     func(string) ([]byte, error)
	messages []model.Message
}

func (b *builder) prompt(t *machine.Turn) {
	var text, attached strings.Builder
	m := model.Message{Role: model.User}
	for _, part := range t.Parts {
		switch {
		case part.Image != "":
			attached.WriteString(b.attach(&m, part))
		case part.Source() == "":
			text.WriteString(part.Text)
		default:
			fmt.Fprintf(&text, "[@%s]", part.Source())
			if part.Text != "" {
				attached.WriteString(mention(part.Source(), part.Text))
			}
		}
	}
	for _, c := range t.Steps[0].Calls {
		result := resultOf(c)
		var args struct{ Path string }
		_ = json.Unmarshal([]byte(c.Args), &args) // tenon wrote them
		attached.WriteString(mention(args.Path, result.Text+b.attach(&m, result.Images...)))
	}
	m.Text = text.String() + attached.String()
	b.messages = append(b.messages, m)
}

func mention(source, content string) string {
	return fmt.Sprintf("\n\n<mention source=%q>\n%s\n</mention>", source, strings.TrimSuffix(content, "\n"))
}

// attach adds images to a message, and returns a note on any that are lost.
func (b *builder) attach(m *model.Message, images ...event.Part) (note string) {
	for _, image := range images {
		if data, err := b.blob(image.Image); err != nil {
			note += "\n[An image is no longer available.]"
		} else {
			m.Images = append(m.Images, model.Image{MIME: image.MIME, Data: data})
		}
	}
	return note
}

func (b *builder) step(step *machine.Step) {
	m := model.Message{Role: model.Assistant, Text: strings.Join(step.Text, "")}
	if strings.TrimSpace(m.Text) == "" && len(step.Calls) == 0 {
		return
	}
	own := step.Model == b.model
	if own {
		m.Thought = strings.Join(step.Thought, "")
	}
	for _, c := range step.Calls {
		call := c.Call
		if !strings.HasPrefix(strings.TrimSpace(call.Args), "{") || !json.Valid([]byte(call.Args)) {
			call.Args = "{}"
		}
		if !own {
			call.Echo = nil
		}
		m.Calls = append(m.Calls, call)
	}
	b.yieldFloor()
	b.messages = append(b.messages, m)
	for _, c := range step.Calls {
		result := resultOf(c)
		m := model.Message{Role: model.ToolResult, Call: c.ID}
		m.Text = result.Text + b.attach(&m, result.Images...)
		if result.Status == event.Error {
			m.Text = "Error: " + m.Text
		}
		b.messages = append(b.messages, m)
	}
	if step.Nudge != "" {
		b.messages[len(b.messages)-1].Text += "\n\n[tenon: " + step.Nudge + "]"
	}
}

// yieldFloor makes sure that it is the model's turn to speak.
func (b *builder) yieldFloor() {
	if n := len(b.messages); n > 0 && b.messages[n-1].Role == model.Assistant {
		b.messages = append(b.messages, model.Message{Role: model.User, Text: goOn})
	}
}

func resultOf(c *machine.Call) event.Result {
	if c.Result == nil {
		return event.Result{Status: event.Unknown, Text: machine.ToldUnknown}
	}
	return *c.Result
}
