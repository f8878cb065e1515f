package neighbor

import (
	"testing"

	"github.com/tenon/tenon/core/event"
)

func TestAChangeThatTwoCommandsMayHaveMadeStaysWithBoth(t *testing.T) {
	change := event.Change{Path: "/top/out/a", After: "1"}
	claim := change
	claim.Shared = true // the other command ended first, and could not tell either
	o := overlap{changes: map[string][]event.Change{change.Path: {claim}}, named: []string{"/top/out"}}
	if isTheirs, mayBe := o.judge(change, true); isTheirs || !mayBe {
		t.Errorf("it is theirs: %v, and may be: %v", isTheirs, mayBe)
	}

	o.changes[change.Path] = []event.Change{change}
	if isTheirs, _ := o.judge(change, true); !isTheirs {
		t.Error("a change that the other session is sure of is not left to it")
	}
}
