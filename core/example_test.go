package core_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"strings"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

type deployArgs struct {
	Target string `json:"target" jsonschema:"staging or production"`
}

// deploy has two halves. The first says what a call would do, and the second, which the gate may never let run, does it.
func deploy() *tool.Tool {
	spec := tool.Spec{Name: "deploy", Description: "Deploy the project.", Risk: permissions.Write}
	return tool.New(spec, func(_ context.Context, _ *tool.Workspace, args deployArgs) (tool.Plan, error) {
		return tool.Plan{
			Action: event.Action{Title: "Deploy to " + args.Target},
			Run: func(context.Context, func(string)) (tool.Result, error) {
				return tool.Result{Text: args.Target + " is up to date."}, nil
			},
		}, nil
	})
}

// script lets the example run with no key. For a real model, use a Client of a package under protocol/.
type script struct{}

func (script) Stream(_ context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	chunk := model.Chunk{Reply: &model.Reply{Calls: []event.Call{{Tool: "deploy", Args: `{"target": "staging"}`}}}}
	if last := req.Messages[len(req.Messages)-1]; last.Role == model.ToolResult {
		chunk = model.Chunk{Text: "Done: " + last.Text, Reply: &model.Reply{}}
	}
	return func(yield func(model.Chunk, error) bool) { yield(chunk, nil) }
}

// This program embeds the loop with a tool of its own. Its call is journaled and gated as any other.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	host := core.NewHost(core.Config{
		Dir:   dir,
		Model: func(string) (model.Model, error) { return script{}, nil },
		Tools: append(builtin.Tools(), deploy()),
	})
	session, err := host.New(dir, event.Settings{Mode: permissions.ModeAsk, Model: "script"}, core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	defer session.Close()

	var answer strings.Builder
	job := session.Prompt(core.Part{Text: "Ship it to staging."})
	for record := range job.Records(0) {
		switch body := record.Body.(type) {
		case event.Judged:
			if session.Asking(record.Seq) {
				fmt.Printf("%s? Yes.\n", body.Action.Title)
				session.Answer(record.Seq, event.Approve, "")
			}
		case event.Text:
			answer.WriteString(body.Text)
		}
	}
	end, err := job.Wait()
	fmt.Println(answer.String(), end.Reason, err)
	// Output:
	// Deploy to staging? Yes.
	// Done: staging is up to date. done <nil>
}
