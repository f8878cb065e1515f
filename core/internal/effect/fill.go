package effect

import (
	"context"

	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/model"
)

// Fill says what the next request would be made of, and how many tokens the model holds, or 0 if that is unknown.
func (s *Session) Fill(ctx context.Context, task *driver.Task, env Env) (shares []prompt.Share, window int) {
	tools := specsOf(s.offered(ctx, task, env, s.tools(ctx, task, env)))
	var name string
	s.Driver.Read(func(state *machine.State) {
		name = chainOf(env, state)[0]
		shares = prompt.Build(state, s.Journal).Shares(tools)
	})
	m, _ := s.Model(name) // the next step reports a failure
	return shares, model.InfoOf(ctx, m).Window
}
