// Package offline is a stand-in for a model on a machine that has none. It scores
// the tools against a plain request and calls the one that clearly wins. Its calls
// pass the same gate and reach the same journal as any model's.
package offline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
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
		if len(req.Tools) == 0 { // it is asked for a summary
			yield(model.Chunk{}, errors.New("the offline router is no language model, and can only call tools"))
			return
		}
		text, calls := respond(req)
		yield(model.Chunk{Text: text, Reply: &model.Reply{Calls: calls}}, nil)
	}
}

// Options implements model.Scorer. A score counts as the logarithm of its odds, and
// that the request means none of the tools has the score of a doubtful match.
func (Router) Options(req model.Request) []model.Option {
	found := chosen(req)
	if found != nil {
		return []model.Option{{Calls: found[0].calls(), P: 1}}
	}
	options, total := []model.Option{{P: math.Exp(sure - 1)}}, math.Exp(sure-1)
	for _, c := range rank(req.Messages[len(req.Messages)-1].Text, req.Tools) {
		options, total = append(options, model.Option{Calls: c.calls(), P: math.Exp(float64(c.score))}), total+math.Exp(float64(c.score))
	}
	for i := range options {
		options[i].P /= total
	}
	return options
}

func (c candidate) calls() []event.Call {
	args, _ := json.Marshal(c.args) // strings
	return []event.Call{{Tool: c.tool, Args: string(args)}}
}

func respond(req model.Request) (text string, calls []event.Call) {
	last, earlier := req.Messages[len(req.Messages)-1], req.Messages[:len(req.Messages)-1]
	if last.Role == model.ToolResult {
		if text, _, _ = strings.Cut(last.Text, "\n\n<context "); strings.Contains(strings.TrimSpace(text), "\n") || strings.ContainsAny(text, "`*_<[#>&~\\") {
			text = markdown.Block(text)
		}
		if !slices.ContainsFunc(earlier, func(m model.Message) bool { return strings.HasSuffix(m.Text, about) }) {
			text = strings.TrimSpace(text) + "\n\n" + about
		}
		return text, nil
	}
	found := rank(last.Text, req.Tools)
	if picked := chosen(req); picked != nil {
		found = picked
	} else if len(found) == 0 {
		return "I cannot tell what to do with that. " + examples + "\n\n" + about, nil
	} else if found[0].score < sure || len(found) > 1 && found[0].score-found[1].score < lead {
		return question(found), nil
	}
	return "", found[0].calls()
}

func question(found []candidate) string {
	text := "I am not sure what you mean. Reply with a number, or say it another way; what is in quotes is taken as it is.\n"
	for i, c := range found {
		text += fmt.Sprintf("\n%d. %s", i+1, markdown.Code(c.plain))
	}
	return text + "\n\n" + about
}

// chosen is the choice that a number picks, if it answers the router's question or the entropy gate's. The
// choices are worked out again from the user's words: a file that was shown may
// hold a numbered list too.
func chosen(req model.Request) []candidate {
	n, err := strconv.Atoi(strings.Trim(typed(req.Messages[len(req.Messages)-1].Text), " ."))
	// The entropy gate's question follows the request, its call, and the result that it did not run.
	if m := req.Messages[max(len(req.Messages)-5, 0):]; n == 1 && len(m) == 5 && m[0].Role == model.User && m[2].Failed && strings.HasPrefix(m[3].Text, event.Unsure) {
		if found := rank(m[0].Text, req.Tools); len(found) > 0 {
			return found[:1]
		}
	}
	m := req.Messages[max(len(req.Messages)-3, 0):]
	if err != nil || len(m) < 3 || m[0].Role != model.User {
		return nil
	}
	if found := rank(m[0].Text, req.Tools); n > 0 && n <= len(found) && m[1].Text == question(found) {
		return found[n-1 : n]
	}
	return nil
}
