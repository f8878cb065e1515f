package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A tenon that is still running when its program is upgraded starts the new one as its helper.
func TestTheHelperRunsNothingOnTheArgumentsOfAnotherVersion(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, lists := range [][]string{
		{"hide=" + t.TempDir(), "write=" + t.TempDir()},
		{"tmp=", "false", "later=" + t.TempDir()},
	} {
		args := append([]string{helperFlag, string(stageNoNamespaces), "false", "0"}, lists...)
		said, err := exec.Command(self, append(args, "--", "/bin/sh", "-c", "echo ran")...).CombinedOutput()
		if err == nil || !strings.Contains(string(said), "another version") {
			t.Errorf("with %q it says %q, and ends with %v", lists, said, err)
		}
	}
}
