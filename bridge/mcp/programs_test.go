//go:build unix

package mcp_test

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/tenon/tenon/internal/fake"
)

func TestReadingProgramsAreLentAndTheScreenIsNot(t *testing.T) {
	w := world(t)
	// A child writes them: a file that this process has open could be busy when it is run.
	script := `cd "$0" && for p in gh uteke cora scrot; do printf '#!/bin/sh\necho "ran $*"\n' >$p && chmod +x $p; done`
	if err := exec.Command("/bin/sh", "-c", script, w.Root).Run(); err != nil {
		t.Fatal(err)
	}
	w.Env["PATH"], w.Env["DISPLAY"] = w.Root+":"+w.Env["PATH"], ":99"
	c := connect(w, nil, "--root", w.Work)
	var list json.RawMessage
	c.Call("tools/list", args{}, &list)
	fake.Has(t, string(list), `"gh"`, `"uteke_recall"`, `"cora_search"`)
	fake.Lacks(t, string(list), "screenshot", "uteke_document")
	fake.Has(t, string(c.use("gh", args{"op": "checks", "number": 7}).StructuredContent), "ran pr checks 7")
}
