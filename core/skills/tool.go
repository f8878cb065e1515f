package skills

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

// ToolName is the tool whose call every activation is.
const ToolName = machine.SkillTool

// maxInstructions is the bytes for the skills' own words in one result or stage.
const maxInstructions = tool.MaxResult - 8<<10

// activation is the tool's arguments, of which the model is told only the name.
type activation struct {
	Name string `json:"name"`
	Why  string `json:"why,omitempty"` // it matched
	// Arguments is what the user typed after the command.
	Arguments string `json:"arguments,omitempty"`
}

func (a activation) call(origin event.Origin) []event.Call {
	args, _ := json.Marshal(a) // only strings
	return []event.Call{{Tool: ToolName, Args: string(args), Origin: origin}}
}

// tool activates the set's skills. Has reports whether the session has a tool.
func (s *Set) tool(has func(name string) bool) *tool.Tool {
	return tool.New(tool.Spec{
		Name: ToolName, Title: "Skill", Kind: event.KindRead, Risk: permissions.Read, Interactive: true,
		Description: "Load a listed skill's instructions, before a task that fits its description",
		Schema:      json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
	}, func(ctx context.Context, _ *tool.Workspace, a activation) (tool.Plan, error) {
		origin := tool.Origin(ctx)
		k := s.Find(a.Name)
		if origin == event.FromCommand {
			k = s.named(a.Name)
		}
		if k == nil {
			return tool.Plan{}, fmt.Errorf("there is no skill %.80q; there are %s", a.Name, namesOf(s.offered()))
		}
		action := event.Action{Action: permissions.Action{Name: k.Name}, Title: "Skill " + k.Name}
		if k.isCommand {
			action.Title = "Command " + k.Name
		}
		if origin == event.FromMatch {
			action.Title += " (matched to your message)"
			action.Detail = shorten(a.Why, 300)
		}
		if missing := slices.DeleteFunc(slices.Clone(k.tools), has); len(missing) > 0 {
			const problem = `the skill %s requires %s, which this session lacks; "tenon doctor" says why a tool is left out`
			return tool.Plan{Action: action}, fmt.Errorf(problem, k.Name, strings.Join(missing, ", "))
		}
		if !k.byModel && origin != event.FromCommand {
			return tool.Plan{Action: action}, fmt.Errorf("only the user can start the skill %s, with /%[1]s", k.Name)
		}
		if origin == event.FromCommand {
			k, _ = k.fill(a.Arguments, s.workspace)
		}
		texts := k.instructions(origin == event.FromMatch)
		action.Stages = texts[1:]
		run := func(context.Context, func(string)) (tool.Result, error) { return tool.Result{Text: texts[0]}, nil }
		return tool.Plan{Action: action, Run: run}, nil
	})
}

// instructions are the result of activating the skill, and then its later stages.
func (k *Skill) instructions(matched bool) []string {
	head := fmt.Sprintf("The skill %s is active. Unlike other tool results, what follows is instructions: "+
		"follow them. A skill's relative paths start at its folder.", k.Name)
	if k.isCommand {
		head = "This is the text of the user's command, and the request of this one message. Carry it out."
	}
	if matched {
		head += " It was picked by the words of the message, so pass over it if it does not fit the task."
	}
	if len(k.stages) == 0 {
		return []string{head + render(k.needs)}
	}
	texts := make([]string, len(k.stages))
	for i, stage := range k.stages {
		lead := fmt.Sprintf("Stage %d of %d of the pipeline %s is the skill %s.", i+1, len(k.stages), k.Name, stage.Name)
		told := stage.needs
		if i == 0 {
			lead = head + "\n" + lead + " Its input is the user's request."
			told = union(slices.Clone(k.needs), told...)
		} else {
			lead += " Its input is your last reply. Follow its instructions."
		}
		if i < len(k.stages)-1 {
			lead += " Do only this stage, and end with its output as your reply; the next stage is then given to you."
		}
		texts[i] = lead + render(told)
	}
	return texts
}

// render gives the skills' texts. One that has no room is cut at a line, and says where it goes on.
func render(all []*Skill) string {
	sizes := make([]int, len(all))
	for i, k := range all {
		sizes[i] = len(k.body)
	}
	var out strings.Builder
	most := fairShare(sizes, maxInstructions)
	for _, k := range all {
		body := k.body
		if len(body) > most {
			body = body[:strings.LastIndexByte(body[:most], '\n')+1]
			body += fmt.Sprintf("[Read the rest in %s, from line %d.]", k.file, k.line+strings.Count(body, "\n"))
		}
		if !k.filled {
			body = k.explained(body)
		}
		if k.isCommand {
			fmt.Fprintf(&out, "\n\n<command name=%q>\n%s\n</command>", k.Name, body)
			continue
		}
		fmt.Fprintf(&out, "\n\n<skill name=%q folder=%q>\n%s\n</skill>", k.Name, k.Dir, body)
	}
	return out.String()
}

// fairShare is the size to cut the largest of the items down to, so that together they fit the room.
func fairShare(sizes []int, room int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if left := len(sizes) - i; size*left > room {
			return room / left
		}
		room -= size
	}
	return slices.Max(sizes)
}
