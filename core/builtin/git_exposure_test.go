package builtin

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/internal/shell"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/secret"
)

func TestAGitCommandWhoseFilesAreNotFoundInTimeAsks(t *testing.T) {
	j, err := jail.New(jail.Folders{Roots: []string{t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	w := &tool.Workspace{Jail: j, Secrets: &secret.Masker{}, Environ: os.Environ}
	late, cancel := context.WithDeadline(t.Context(), time.Unix(0, 0))
	defer cancel()
	script := shell.AnalyzeIn(".", "git log -p", j.Look)
	action := permissions.Action{Risk: script.Risk, Command: "git log -p", Parts: script.Parts, Sandbox: permissions.Full}
	exposeGit(late, w, &gitHistories{}, script.Git, &action)
	decision := permissions.Decide(permissions.Policy{Mode: permissions.ModeAuto}, action)
	fake.Equal(t, "the verdict", decision.Verdict, permissions.Ask)
	fake.Has(t, decision.Reason, "15s")
}
