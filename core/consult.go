package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

const (
	maxReply   = 16 << 20 // bytes of text and thought in one reply
	maxCalls   = 128      // in one reply
	firstRetry = 500 * time.Millisecond
	maxWait    = time.Minute // a server that asks for longer is reported at once
)

// consultation is one step's dealings with its models: retries, fallback and compaction.
type consultation struct {
	s       *Session
	history *prompt.Conversation
	chain   []string // the model, then those to fall back to
	retries int
	tell    func(machine.Input)

	gated  func(model string) (float64, bool) // the entropy gate's threshold, or nil
	tokens []model.Token                      // of the reply, if that gate is on and they came with it
}

// consult takes from the state what a consultation needs.
func (s *Session) consult(g ground, st *machine.State, tell func(machine.Input)) *consultation {
	chain := []string{st.Settings.Model}
	if i := slices.Index(g.Models, chain[0]); i >= 0 {
		chain = g.Models[i:]
	}
	// Once a turn has fallen back, it does not wait for the first model again at every step.
	chain = chain[max(slices.Index(chain, st.Answering()), 0):]
	return &consultation{s: s, history: prompt.Build(st, s.journal.Get), chain: chain, retries: g.Retries, tell: tell, gated: g.Threshold}
}

// announce tells the user why the step starts over. A server's words may hold a secret, so they are masked.
func (c *consultation) announce(format string, args ...any) {
	c.tell(event.Retry{Text: c.s.host.clean(fmt.Sprintf(format, args...))})
}

// next is the model's reply, or a compaction that must come first, or the turn's failure.
func (c *consultation) next(ctx context.Context, tools []*tool.Tool) machine.Input {
	specs := specsOf(tools)
	in, err := c.along(ctx, againTurn, func(name string, m model.Model, info model.Info) (machine.Input, error) {
		size := c.history.Tokens(specs)
		// Nothing is given up for a fallback until it has shown that it is there.
		if window := info.Window; window > 0 && size > window*85/100 && name == c.chain[0] {
			if way, ok := c.history.Shorten(window, size-window*6/10, window/8); ok {
				record, err := c.compact(ctx, name, m, way, window, "")
				if err == nil || ctx.Err() != nil {
					return record, err
				}
				c.announce("Model %q could not summarise: %v. Going on as it is.", name, err)
			}
		}
		reply, err := c.ask(ctx, name, m, info, specs)
		if fault := faultOf(err); fault.Fault == model.Overflow {
			// Whatever was thought of the window, it is smaller than this request.
			window := cmp.Or(fault.Window, min(cmp.Or(info.Window, size), size))
			if way, ok := c.history.Shorten(window, max(size-window*6/10, size/4), 0); ok {
				return c.compact(ctx, name, m, way, window, "")
			}
		}
		if err != nil {
			return nil, err
		}
		c.tokens = reply.Tokens
		calls := slices.Clone(reply.Calls)
		for i, call := range calls {
			if t := tool.Find(tools, call.Tool); t != nil && t.Parallel != nil {
				calls[i].Parallel = t.Parallel([]byte(call.Args))
			} else {
				calls[i].Parallel = t != nil && t.Risk == permissions.Read && !t.Interactive
			}
		}
		return machine.Replied{Reply: event.Reply{Model: name, Calls: calls, Usage: reply.Usage, Echo: reply.Echo}, Cut: reply.Cut}, nil
	})
	if err != nil {
		return failure(err)
	}
	return in
}

func specsOf(tools []*tool.Tool) []model.Tool {
	specs := make([]model.Tool, len(tools))
	for i, t := range tools {
		specs[i] = model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema}
	}
	return specs
}

func infoOf(ctx context.Context, m model.Model) model.Info {
	if described, ok := m.(model.Described); ok {
		return described.Info(ctx)
	}
	return model.Info{}
}

// along tries f with each model of the chain until one succeeds. If none does, the error
// advises the user, unless there is no command with which to try again.
func (c *consultation) along(ctx context.Context, again string, f func(string, model.Model, model.Info) (machine.Input, error)) (in machine.Input, err error) {
	for i, name := range c.chain {
		if i > 0 {
			c.announce("%v. Falling back to %q.", err, name)
		}
		var m model.Model
		if m, err = c.s.host.cfg.Model(name); err != nil {
			continue
		}
		if in, err = f(name, m, infoOf(ctx, m)); err == nil || ctx.Err() != nil {
			return in, err
		}
		if err = fmt.Errorf("model %q: %w", name, err); i == len(c.chain)-1 && again != "" {
			err = fmt.Errorf("%w; %s", err, advice(err, again))
		}
	}
	return nil, err
}

func faultOf(err error) model.Error {
	if known, ok := errors.AsType[*model.Error](err); ok {
		return *known
	}
	return model.Error{}
}

// againTurn is the command that takes up a turn that failed. Only such a turn is worth an /undo.
const againTurn = "/continue"

func advice(err error, again string) string {
	switch fault := faultOf(err); fault.Fault {
	case model.Transient:
		if fault.RetryAfter > maxWait {
			return fmt.Sprintf("the server asks for a wait of %s, after which send %s", fault.RetryAfter.Round(time.Second), again)
		}
		return "send " + again + " to try again"
	case model.Unreachable:
		return "start the server or check the network, and send " + again + `; "tenon models" shows what can be reached`
	case model.WrongKey:
		return `the key is wrong or missing, so check it or run "tenon login"`
	case model.UnknownModel:
		return `the server has no such model; "tenon models" lists those it has`
	case model.SpentQuota:
		return "the quota is spent, so add credit or choose another model, and send " + again
	case model.Overflow:
		if again != againTurn {
			return "choose a model with a larger window and send " + again
		}
		return "what is left cannot be compacted, so send /undo and ask for less, shorten AGENTS.md, or choose a model with a larger window"
	}
	if again != againTurn {
		return "choose another model and send " + again
	}
	return "choose another model and send /continue, or send /undo to take the turn back"
}

func (c *consultation) request(name string, info model.Info, tools []model.Tool) model.Request {
	_, blind := c.s.blind.Load(name)
	req := c.history.Request(name, blind || info.Vision != nil && !*info.Vision)
	req.Session, req.Tools = c.s.ID(), tools
	return req
}

// ask streams a reply to the user. A model that turns out to take no images, or to give no probabilities, is asked again without them.
func (c *consultation) ask(ctx context.Context, name string, m model.Model, info model.Info, tools []model.Tool) (*model.Reply, error) {
	req := c.request(name, info, tools)
	if _, untold := c.s.untold.Load(name); c.gated != nil && !untold {
		_, req.Tokens = c.gated(name)
	}
	reply, _, err := c.stream(ctx, name, m, req, true)
	hasImage := slices.ContainsFunc(req.Messages, func(m model.Message) bool { return len(m.Images) > 0 })
	fault := faultOf(err).Fault
	refused := func(what string) bool {
		return err != nil && fault == model.Refused && strings.Contains(strings.ToLower(err.Error()), what)
	}
	if req.Tokens && refused("logprobs") {
		c.s.untold.Store(name, true)
		return c.ask(ctx, name, m, info, tools)
	} else if !hasImage || fault != model.NoVision && !refused("image") {
		return reply, err
	}
	c.s.blind.Store(name, true)
	c.announce("Model %q: %v. It is sent a note in place of each image.", name, err)
	return c.ask(ctx, name, m, info, tools)
}

// stream sends a request, and again with backoff while its failure may pass.
func (c *consultation) stream(ctx context.Context, name string, m model.Model, req model.Request, shown bool) (reply *model.Reply, text string, err error) {
	for tries := 0; ; tries++ {
		reply, text, err = c.attempt(ctx, m, req, shown)
		fault := faultOf(err)
		again := fault.Fault == model.Transient || fault.Fault == model.Unreachable && tries == 0
		if !again || tries >= c.retries || fault.RetryAfter > maxWait || ctx.Err() != nil {
			return reply, text, err
		}
		backoff := firstRetry << min(tries, 6)
		wait := max(backoff, fault.RetryAfter) + rand.N(backoff/2)
		c.announce("Model %q: %v. Trying again in %s.", name, err, wait.Round(100*time.Millisecond))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, "", ctx.Err()
		}
	}
}

func (c *consultation) attempt(ctx context.Context, m model.Model, req model.Request, shown bool) (_ *model.Reply, _ string, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("its client failed with a bug: %v", p)
		}
	}()
	var unshown strings.Builder
	size := 0
	for chunk, err := range m.Stream(ctx, req) {
		if err != nil {
			return nil, "", err
		}
		if size += len(chunk.Text) + len(chunk.Thought); size > maxReply || chunk.Reply != nil && len(chunk.Reply.Calls) > maxCalls {
			return nil, "", fmt.Errorf("its reply is over the limit of %d MiB or %d calls", maxReply>>20, maxCalls)
		}
		if shown && chunk.Thought != "" {
			c.tell(event.Text{Text: chunk.Thought, Thought: true})
		}
		if !shown {
			unshown.WriteString(chunk.Text)
		} else if chunk.Text != "" {
			c.tell(event.Text{Text: chunk.Text})
		}
		if chunk.Reply != nil {
			return chunk.Reply, unshown.String(), nil
		}
	}
	return nil, "", &model.Error{Fault: model.Transient, Err: errors.New("its reply ended early")}
}
