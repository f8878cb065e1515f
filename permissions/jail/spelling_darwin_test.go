package jail

import (
	"os"
	"strings"
	"testing"
)

func TestEverySpellingOfAPathResolvesToTheOneOnDisk(t *testing.T) {
	s := newSite(t, nil)
	want := s.root + "/w/d/Caf\u00e9"
	if err := os.WriteFile(want, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{
		s.root + "/w/d/Cafe\u0301", s.root + "/W/D/caf\u00e9", strings.TrimPrefix(want, "/private"),
		"/System/Volumes/Data" + want, "/.nofollow" + want,
	} {
		if _, err := os.Lstat(name); err != nil { // not every volume and version has each
			continue
		}
		if got := s.place(name).Name; got != want {
			t.Errorf("%+q resolves to %+q", name, got)
		}
	}
}
