//go:build soak

package sandbox

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/permissions"
)

func TestAWorkspaceOfTooManyFoldersHasNoSandbox(t *testing.T) {
	s := newSite(t, Options{})
	grow := func(from, to int) {
		for i := from; i < to; i++ {
			if err := os.Mkdir(fmt.Sprint(s.root, "/w/", i), 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	if grow(0, 199_990); s.Cover(nil) == "" {
		t.Fatal("there is no cover within the limit")
	}
	s.expect(permissions.Read, true, "cat a")
	if grow(199_990, 200_000); s.Cover(nil) != "" {
		t.Error("there is a cover past the limit")
	}
	if _, err := s.Wrap([]string{"/bin/true"}, permissions.Read, func(string) string { return "" }); !strings.Contains(fmt.Sprint(err), "too many folders") {
		t.Errorf("wrapping gave %v", err)
	}
}
