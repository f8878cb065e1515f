// Package offline is a stand-in for a model on a machine that has none. It scores
// the tools against a plain request and calls the one that clearly wins. Its calls
// pass the same gate and reach the same journal as any model's.
package offline

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/markdown"
)

const (
	about = "I am tenon's offline router, not a language model: I match plain requests to tools. " +
		"For a real model, run `tenon login`, set a key such as `OPENAI_API_KEY`, or start Ollama or llama.cpp."
	examples = "Try “read notes.txt”, “which files are here”, “search for TODO”, “find *.go”, “run go test”, " +
		"“create a.txt with hello” or “replace hello with hi in a.txt”."
)

// Router implements model.Model.
type Router struct{}

// Stream implements model.Model.
func (Router) Stream(_ context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		text, calls := respond(req)
		yield(model.Chunk{Text: text, Reply: &model.Reply{Calls: calls}}, nil)
	}
}

func respond(req model.Request) (text string, calls []event.Call) {
	last, earlier := req.Messages[len(req.Messages)-1], req.Messages[:len(req.Messages)-1]
	if last.Role == model.ToolResult {
		if text = last.Text; strings.Contains(strings.TrimSpace(text), "\n") || strings.ContainsAny(text, "`*_<[") {
			text = markdown.Block(text)
		}
		if !slices.ContainsFunc(earlier, func(m model.Message) bool { return strings.HasSuffix(m.Text, about) }) {
			text = strings.TrimSpace(text) + "\n\n" + about
		}
		return text, nil
	}
	request := last.Text
	if len(earlier) > 0 {
		request = chosen(request, earlier[len(earlier)-1].Text)
	}
	found := rank(request, req.Tools)
	switch {
	case len(found) == 0:
		return "I cannot tell what to do with that. " + examples + "\n\n" + about, nil
	case found[0].score < sure || len(found) > 1 && found[0].score-found[1].score < lead:
		text = "I am not sure what you mean. Reply with a number, or say it another way.\n"
		for i, c := range found[:min(len(found), 3)] {
			text += fmt.Sprintf("\n%d. %s", i+1, markdown.Code(c.plain))
		}
		return text + "\n\n" + about, nil
	}
	args, _ := json.Marshal(found[0].args) // strings
	return "", []event.Call{{Tool: found[0].tool, Args: string(args)}}
}

// chosen turns a number into the choice that the question before it gave that number.
func chosen(reply, question string) string {
	if n, err := strconv.Atoi(strings.Trim(reply, " .\n")); err == nil {
		for line := range strings.Lines(question) {
			if choice, ok := strings.CutPrefix(line, fmt.Sprintf("%d. `", n)); ok {
				return strings.Trim(choice, "` \n")
			}
		}
	}
	return reply
}
