package tool_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

func TestASlowReadIsKeptForAMinuteOrUntilAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, err := jail.New(jail.Folders{Roots: []string{t.TempDir()}})
		fake.Equal(t, "the error", err, nil)
		w, runs, during := &tool.Workspace{Jail: j, Cache: &tool.Cache{}}, 0, func() {}
		call := func(spec tool.Spec, args string) string {
			counter := tool.New(spec, func(_ context.Context, _ *tool.Workspace, a struct {
				A, B int `json:",omitempty"`
			},
			) (tool.Plan, error) {
				return tool.Plan{Run: func(context.Context, func(string)) (tool.Result, error) {
					if spec.Risk == permissions.Write {
						return tool.Result{}, nil
					} else if during(); a.A < 0 {
						runs++
						return tool.Result{Text: fmt.Sprint(runs)}, errors.New("down")
					}
					runs++
					return tool.Result{Text: fmt.Sprint(runs)}, nil
				}}, nil
			})
			plan, _ := counter.Prepare(t.Context(), w, []byte(args))
			result, _ := plan.Run(t.Context(), nil)
			return result.Text
		}
		slow := func(args string) string {
			return call(tool.Spec{Name: "slow", Risk: permissions.Read, Cached: true}, args)
		}
		change := func() { call(tool.Spec{Name: "change", Risk: permissions.Write}, "{}") }

		fake.Equal(t, "the same call twice, then another", slow(`{"A":1,"B":2}`)+slow(`{"B": 2, "A": 1}`)+slow("{}"), "112")
		<-time.After(59 * time.Second)
		fake.Equal(t, "within the minute", slow("{}"), "2")
		<-time.After(time.Second)
		fake.Equal(t, "after it", slow("{}"), "3")
		change()
		fake.Equal(t, "after a change", slow("{}"), "4")
		fake.Equal(t, "a failure twice", slow(`{"A":-1}`)+slow(`{"A":-1}`), "56")
		during = change
		fake.Equal(t, "overtaken by a change", slow(`{"A":5}`)+slow(`{"A":5}`), "78")

		during = func() {}
		place, _ := j.Resolve("a")
		slow("{}")
		fake.Equal(t, "the error", w.Apply(t.Context(), tool.Edit{File: tool.File{Place: place}}), nil)
		fake.Equal(t, "after a write such as an undo makes", slow("{}"), "10")
		plain := tool.Spec{Name: "plain", Risk: permissions.Read}
		fake.Equal(t, "a tool that is not cached", call(plain, "{}")+" "+call(plain, "{}"), "11 12")
	})
}
