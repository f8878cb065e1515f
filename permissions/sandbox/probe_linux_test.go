package sandbox

import (
	"os"
	"testing"
)

func TestADescriptionGoesByTheLastTrialUntilACommandNeedsANewOne(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	first := newSite(t, Options{})
	want := first.Describe()

	next := New(first.opts, first.jail)
	if got := next.Describe(); got != want || next.probed.Load() {
		t.Errorf("the next sandbox is %q, not %q; it made a trial: %v", got, want, next.probed.Load())
	}

	actual, _ := first.Kind()
	outdated := "landlock"
	if actual == outdated {
		outdated = "namespaces"
	}
	if err := os.WriteFile(next.lastKindFile(), []byte(outdated), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, _ := next.Kind(); got != actual || next.Describe() != want {
		t.Errorf("after an outdated note a command gets %q, not %q, and the model is told %q", got, actual, next.Describe())
	}
}
