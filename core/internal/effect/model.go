package effect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/llm"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/shape"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/secret"
)

// callModel is a step: it records what the model should be told, and asks for its reply.
func (s *Session) callModel(ctx context.Context, task *driver.Task) machine.Input {
	env, err := s.envOf(task)
	if err != nil {
		return failure(err)
	}
	s.giveNotices(task, env.Notice, env.Offer("").Notice) // what is wrong with the project's settings or skills
	tools := s.tools(ctx, task, env)
	if err := s.recordContext(ctx, task, env, tools); err != nil {
		return nil // the turn has been stopped
	}
	if hooked, ran := s.turnStart(ctx, task, env); ran {
		return hooked
	}
	offered := s.offered(ctx, task, env, tools)
	if err := s.recordServers(ctx, task, tools, offered); err != nil {
		return nil
	}

	var caller *llm.Caller
	var step llm.Step
	var schema string
	atWork := s.read(task, func(state *machine.State) {
		caller, step.History = s.Caller(env, state)
		schema = state.Last().Schema
	})
	if !atWork {
		return nil
	}
	step.Tools = specsOf(offered)
	if gate := env.Entropy; gate != nil {
		step.WantsTokens = func(model string) bool {
			_, on := gate.Threshold(model)
			return on
		}
	}
	unshown := s.stream(caller, task, env)
	misfit := checkAnswer(caller, schema)
	result, err := caller.Next(ctx, step)
	switch {
	case err != nil: // the caller has named the next command, which depends on the fault
		wrongKey := model.FaultOf(err).Fault == model.WrongKey
		return event.End{Reason: event.Failed, Error: err.Error(), RetryAt: llm.RetryAt(err), SignIn: wrongKey}
	case result.Reply == nil:
		return machine.Delegated{Agent: task.Agent, In: result.Compacted}
	}

	for _, notice := range result.Reply.Notices {
		s.giveNotices(task, fmt.Sprintf("Model %q: %s.", result.Model, notice))
	}
	s.keepTokens(task.Agent, result.Reply.Tokens)
	reply := event.Reply{
		Model: result.Model, Calls: markParallel(result.Reply.Calls, slices.Concat(offered, tools)),
		Usage: result.Reply.Usage, ProviderState: result.Reply.ProviderState,
	}
	replied := machine.Replied{Reply: reply, Cut: result.Reply.Cut, Said: unshown(), Misfit: s.Clean(misfit())}
	return machine.Delegated{Agent: task.Agent, In: replied}
}

// checkAnswer listens to the reply's text as well. The function that it returns says why that does not fit the
// schema, or gives "" if it does or there is none.
func checkAnswer(caller *llm.Caller, schema string) (misfit func() string) {
	if schema == "" {
		return func() string { return "" }
	}
	var said strings.Builder
	onText, onRetry := caller.OnText, caller.OnRetry
	caller.OnText = func(piece event.Text) {
		if !piece.Thought {
			said.WriteString(piece.Text)
		}
		onText(piece)
	}
	caller.OnRetry = func(why string) {
		said.Reset()
		onRetry(why)
	}
	return func() string {
		if _, err := shape.Fit(schema, said.String()); err != nil {
			return err.Error()
		}
		return ""
	}
}

// Caller takes from an agent's state what it needs to call its models.
func (s *Session) Caller(env Env, state *machine.State) (*llm.Caller, *prompt.Conversation) {
	chain := chainOf(env, state)
	caller := &llm.Caller{Lookup: s.Model, Chain: chain, Retries: *env.Retries, Session: s.Journal.ID, Quirks: &s.quirks}
	return caller, prompt.Build(state, s.Journal)
}

// chainOf lists the model that an agent calls next, and those that it falls back to.
func chainOf(env Env, state *machine.State) []string {
	chain := []string{state.Settings.Model}
	if i := slices.Index(env.Models, chain[0]); i >= 0 {
		chain = env.Models[i:]
	}
	// Once a turn has fallen back, it does not wait for the first model again at every step.
	return chain[max(slices.Index(chain, state.Answering()), 0):]
}

// stream has the main agent's text recorded as it comes. Nobody is shown a sub-agent's,
// so that is collected, and the function that is returned gives it to be recorded with the reply.
func (s *Session) stream(caller *llm.Caller, task *driver.Task, env Env) (unshown func() []event.Text) {
	if env.agent == nil {
		caller.OnText = func(piece event.Text) { task.Post(piece) }
		caller.OnRetry = func(why string) { task.Post(event.Retry{Text: s.Clean(why)}) }
		return func() []event.Text { return nil }
	}
	var said, thought strings.Builder
	caller.OnText = func(piece event.Text) {
		if piece.Thought {
			thought.WriteString(piece.Text)
		} else {
			said.WriteString(piece.Text)
		}
	}
	caller.OnRetry = func(why string) {
		said.Reset()
		thought.Reset()
		task.Post(event.Notice{Text: env.agent.Type + ": " + s.Clean(why), Retrying: true})
	}
	return func() []event.Text {
		texts := []event.Text{{Text: thought.String(), Thought: true}, {Text: said.String()}}
		return slices.DeleteFunc(texts, func(t event.Text) bool { return t.Text == "" })
	}
}

// giveNotices shows the user each notice once while the session is open.
func (s *Session) giveNotices(task *driver.Task, notices ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, notice := range notices {
		if notice != "" && !slices.Contains(s.noticed, notice) {
			s.noticed = append(s.noticed, notice)
			task.Post(event.Notice{Text: s.Clean(notice)})
		}
	}
}

func specsOf(tools []*tool.Tool) []model.Tool {
	specs := make([]model.Tool, len(tools))
	for i, t := range tools {
		specs[i] = model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema}
	}
	return specs
}

// markParallel says of each call whether it may run beside others.
func markParallel(calls []event.Call, tools []*tool.Tool) []event.Call {
	calls = slices.Clone(calls)
	for i, call := range calls {
		switch t := tool.Find(tools, call.Tool); {
		case t == nil:
			calls[i].Parallel = false
		case t.Parallel != nil:
			calls[i].Parallel = t.Parallel(t.Translate([]byte(call.Args)))
		default:
			calls[i].Parallel = t.Risk == permissions.Read && !t.Interactive
		}
	}
	return calls
}

// compose has the session's model write something for a tool, apart from the conversation.
func (s *Session) compose(ctx context.Context, purpose, instructions, material string) (string, error) {
	caller := &llm.Caller{Lookup: s.Model, Retries: 1}
	s.Driver.Read(func(state *machine.State) { caller.Chain = []string{state.Settings.Model} })
	written, spent, err := caller.Compose(ctx, instructions, s.Clean(material))
	s.Driver.Post(event.Spent{On: purpose, Usage: spent})
	if mask := secret.NewMask(written, ""); mask != "" {
		return "", fmt.Errorf("its reply holds %s, which only stands for a secret", mask)
	}
	return written, err
}
