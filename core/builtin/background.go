package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

const maxWaitSeconds = 45

type backgroundArgs struct {
	ID   string `json:"id"`
	Wait int    `json:"wait_seconds,omitempty" jsonschema:"For output or its end"`
	Stop bool   `json:"stop,omitempty"`
}

// background is never gated, even to stop a command: it reaches only those that this session
// started, and starting them was gated.
func background() *tool.Tool {
	return tool.New(tool.Spec{
		Name:        "background",
		Title:       "Check on a command",
		Kind:        event.KindRead,
		Risk:        permissions.Read,
		DependsOn:   "run_command",
		Description: "Read a background command's new output, or stop it.",
	}, func(_ context.Context, w *tool.Workspace, args backgroundArgs) (tool.Plan, error) {
		if args.Wait < 0 {
			return tool.Plan{}, fmt.Errorf("wait_seconds must be from 0 to %d", maxWaitSeconds)
		}
		all, err := tool.Keep[jobs](w)
		if err != nil {
			return tool.Plan{}, err
		}
		j, err := all.find(strings.TrimSpace(args.ID))
		if err != nil {
			return tool.Plan{}, err
		}
		title := "Read the output of "
		if args.Stop {
			title = "Stop "
		}
		action := event.Action{Title: title + markdown.Code(j.command)}
		return tool.Plan{Action: action, Run: func(ctx context.Context, _ func(string)) (tool.Result, error) {
			if args.Stop {
				j.stop(errors.New("it was stopped"))
				<-j.ended
			}
			return all.read(ctx, j, time.Duration(min(args.Wait, maxWaitSeconds))*time.Second, func(string) {})
		}}, nil
	})
}
