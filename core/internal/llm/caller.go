// Package llm is the policy for calling models: when to try again, when to fall back to another, and
// when to make room. A model's client tries once, and says what kind of fault it met.
//
// It knows nothing of the driver or the journal.
package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
)

const (
	maxReply   = 16 << 20 // bytes of text and thought in one reply
	maxCalls   = 128      // in one reply
	firstRetry = 500 * time.Millisecond
	maxWait    = time.Minute // a server that asks for longer is reported at once
	// An overload gets this many times the tries. With the usual four retries, that is about four minutes.
	overloadFactor = 3
)

// Caller calls the models of one step.
type Caller struct {
	Lookup  func(name string) (model.Model, error)
	Chain   []string // the model, then those to fall back to
	Retries int      // of a request whose failure may pass
	Session string
	Quirks  *Quirks

	// OnText, if set, gets each piece of a reply that is for the user, as it comes.
	OnText func(event.Text)
	// OnRetry, if set, is told why the step starts over. The words may be a server's, and are not masked.
	OnRetry func(why string)
}

// target is a model of the chain.
type target struct {
	model.Model
	name string
	info model.Info
}

func (c *Caller) find(ctx context.Context, name string) (target, error) {
	m, err := c.Lookup(name)
	if err != nil {
		return target{}, err
	}
	return target{Model: m, name: name, info: model.InfoOf(ctx, m)}, nil
}

func (c *Caller) announce(format string, args ...any) {
	if c.OnRetry != nil {
		c.OnRetry(fmt.Sprintf(format, args...))
	}
}

// withFallback tries each model of the chain until one succeeds. If none does, the error tells
// the user what to do before they send the command again, unless that is empty.
func (c *Caller) withFallback(ctx context.Context, again string, try func(target) error) (err error) {
	var resets []time.Time
	for i, name := range c.Chain {
		if i > 0 {
			c.announce("%v. Falling back to %q.", err, name)
		}
		advise := i == len(c.Chain)-1 && again != ""
		var t target
		t, err = c.find(ctx, name)
		if err != nil {
			if advise {
				err = fmt.Errorf("%w; mend that or choose another model, and send %s", err, again)
			}
			continue
		}
		err = try(t)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if wait := model.FaultOf(err).RetryAfter; wait > maxWait {
			resets = append(resets, time.Now().Add(wait))
		}
		err = fmt.Errorf("model %q: %w", name, err)
		if advise {
			err = fmt.Errorf("%w; %s", err, advice(err, again))
		}
	}
	if resets != nil && again == continueCommand {
		return offerToWait(err, slices.MinFunc(resets, time.Time.Compare))
	}
	return err
}

// withRetries sends a request, and again with backoff while its failure may pass.
// The reply's text goes to onText as it comes, or is returned if that is nil.
func (c *Caller) withRetries(
	ctx context.Context, t target, req model.Request, onText func(event.Text),
) (*model.Reply, string, error) {
	for tries := 0; ; tries++ {
		reply, text, err := attempt(ctx, t, req, onText)
		fault := model.FaultOf(err)
		// A server that cannot be reached is most likely not running, so it is tried only once more.
		mayPass := fault.Fault == model.Transient || fault.Fault == model.Unreachable && tries == 0
		if !mayPass || tries >= c.retries(t, fault) || fault.RetryAfter > maxWait || ctx.Err() != nil {
			return reply, text, err
		}
		backoff := firstRetry << min(tries, 6)
		wait := max(backoff, fault.RetryAfter) + rand.N(backoff/2)
		c.announce("Model %q: %v. Trying again in %s.", t.name, err, wait.Round(100*time.Millisecond))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, "", ctx.Err()
		}
	}
}

// retries is how often a request may be sent again. An overload is sat out only if no other model can take over.
func (c *Caller) retries(t target, fault model.Error) int {
	if fault.Overloaded && t.name == c.Chain[len(c.Chain)-1] {
		return c.Retries * overloadFactor
	}
	return c.Retries
}

// attempt streams one reply. A panic in an embedder's model fails the turn, and not the process.
func attempt(
	ctx context.Context, m model.Model, req model.Request, onText func(event.Text),
) (_ *model.Reply, _ string, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("its client failed with a bug: %v", p)
		}
	}()
	var whole strings.Builder
	if onText == nil {
		onText = func(piece event.Text) {
			if !piece.Thought {
				whole.WriteString(piece.Text)
			}
		}
	}
	size := 0
	for chunk, err := range m.Stream(ctx, req) {
		if err != nil {
			return nil, "", err
		}
		size += len(chunk.Text) + len(chunk.Thought)
		if size > maxReply || chunk.Reply != nil && len(chunk.Reply.Calls) > maxCalls {
			return nil, "", fmt.Errorf("its reply is over the limit of %d MiB or %d calls", maxReply>>20, maxCalls)
		}
		if chunk.Thought != "" {
			onText(event.Text{Text: chunk.Thought, Thought: true})
		}
		if chunk.Text != "" {
			onText(event.Text{Text: chunk.Text})
		}
		if chunk.Reply != nil {
			return chunk.Reply, whole.String(), nil
		}
	}
	return nil, "", &model.Error{Fault: model.Transient, Err: errors.New("its reply ended early")}
}

// Compose has a model write a text from instructions and material alone, apart from the conversation.
func (c *Caller) Compose(ctx context.Context, instructions, material string) (string, event.Usage, error) {
	var written string
	var spent event.Usage
	req := model.Request{System: instructions, Messages: []model.Message{{Role: model.User, Text: material}}}
	err := c.withFallback(ctx, "", func(t target) error {
		reply, text, err := c.withRetries(ctx, t, req, nil)
		if err != nil {
			return err
		}
		written = strings.TrimSpace(text)
		spent = reply.Usage
		if written == "" || reply.Cut {
			return errors.New("its reply is empty or cut short")
		}
		return nil
	})
	return written, spent, err
}

// Send sends one model a request whose reply nobody is shown.
func (c *Caller) Send(ctx context.Context, name string, req model.Request) (*model.Reply, error) {
	t, err := c.find(ctx, name)
	if err != nil {
		return nil, err
	}
	reply, _, err := c.withRetries(ctx, t, req, nil)
	return reply, err
}
