package core

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/entropy"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
)

// samples is how many more replies are asked for where a model gives no probabilities.
const samples = 4

// scoring measures the doubt of a step.
type scoring func(ctx context.Context, tools []*tool.Tool) *event.Doubt

// scoring is nil if the entropy gate is off, or has no more to measure in this step.
func (s *Session) scoring(g ground, st *machine.State) scoring {
	step := st.Last().Steps[len(st.Last().Steps)-1]
	if g.Threshold == nil || step.Model == "" || step.Doubt() != nil {
		return nil
	}
	d := &event.Doubt{Model: step.Model}
	var on bool
	if d.Threshold, on = g.Threshold(d.Model); !on {
		return nil
	}
	var reply []event.Call
	for _, c := range step.Calls {
		reply = append(reply, c.Call)
	}
	c, workspace := s.consult(g, st.BeforeReply(), func(machine.Input) {}), st.Header.Workspace
	c.tokens = s.tokens[st.Of]
	said := said(st.Last())
	return func(ctx context.Context, tools []*tool.Tool) *event.Doubt {
		scale := &entropy.Scale{Tools: tools, Workspace: workspace}
		var err error
		if d.Method, err = c.weigh(ctx, d.Model, scale, reply, said); err != nil {
			d.Error = s.host.clean(err.Error())
			return d
		}
		d.Bits, d.Candidates = scale.Read(reply)
		return d
	}
}

// weigh fills the scale from the request that gave a reply, in the best way that the model has.
func (c *consultation) weigh(ctx context.Context, name string, scale *entropy.Scale, reply []event.Call, said string) (method string, _ error) {
	m, err := c.s.host.cfg.Model(name)
	if err != nil {
		return "", err
	}
	req := c.request(name, infoOf(ctx, m), specsOf(scale.Tools))
	text := func() entropy.Text { return entropy.Text{Known: known(req), Said: said} }
	if scorer, ok := m.(model.Scorer); ok {
		for _, option := range scorer.Options(req) {
			scale.Add(option)
		}
		return "scores", nil
	} else if scale.AddTokens(&model.Reply{Calls: reply, Tokens: c.tokens}, text) {
		return "tokens", nil
	}
	c.retries = min(c.retries, 1)
	again := func(req model.Request) (*model.Reply, error) {
		reply, _, err := c.stream(ctx, name, m, req, false)
		if err == nil {
			c.s.post(report{in: event.Spent{On: "entropy", Usage: reply.Usage}})
		}
		return reply, err
	}
	var replies []*model.Reply
	if _, untold := c.s.untold.Load(name); !untold {
		asking := req
		asking.Tokens, asking.Scoring = true, true
		scored, err := again(asking)
		switch {
		case err == nil && scale.AddTokens(scored, text):
			return "tokens", nil
		case err == nil && scored.Tokens != nil: // its likeliest reply changes nothing, which counts as a sample does
			replies = append(replies, scored)
		case err == nil, errors.Is(err, errors.ErrUnsupported), faultOf(err).Fault == model.Refused:
			c.s.untold.Store(name, true)
		default:
			return "", err
		}
	}
	replies = append(replies, make([]*model.Reply, samples-len(replies))...)
	errs := make([]error, samples)
	var sampling sync.WaitGroup
	for i := range replies {
		if replies[i] == nil {
			sampling.Go(func() { replies[i], errs[i] = again(req) })
		}
	}
	if sampling.Wait(); cmp.Or(errs...) != nil {
		return "", cmp.Or(errs...)
	}
	for _, sample := range append(replies, &model.Reply{Calls: reply}) {
		scale.Add(model.Option{Calls: sample.Calls, P: 1})
	}
	return "samples", nil
}

// said is the user's own words in a turn, their answers included.
func said(t *machine.Turn) string {
	all := []string{prompt.Typed(t.Parts)}
	for _, step := range t.Steps {
		for _, c := range step.Calls {
			if c.Answer != nil {
				all = append(all, c.Answer.Text)
			}
		}
		for _, steer := range step.Steers {
			all = append(all, prompt.Typed(steer.Parts))
		}
	}
	return strings.Join(all, "\n")
}

// known is the end of a conversation and its start, where the names that a model may choose among are.
func known(req model.Request) string {
	const most = 256 << 10 // bytes
	all := []string{req.System}
	for i, size := len(req.Messages)-1, 0; i >= 0 && size < most; i-- {
		all, size = append(all, req.Messages[i].Text), size+len(req.Messages[i].Text)
		for _, call := range req.Messages[i].Calls {
			all, size = append(all, call.Args), size+len(call.Args)
		}
	}
	return strings.Join(all, "\n")
}
