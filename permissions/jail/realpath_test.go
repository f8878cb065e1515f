package jail

import (
	"os"
	"testing"
)

func TestAnExactNameIsNotTakenForOneThatReadsTheSame(t *testing.T) {
	const onDisk, missing = "at 9\u202fAM", "at 9 AM"
	s := newSite(t, nil)
	if err := os.WriteFile(s.root+"/w/"+onDisk, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	exact, err := s.ResolveExact(missing)
	if typed := s.place(missing); err != nil || exact.Short != missing || typed.Short != onDisk {
		t.Errorf("the name leads to %q (%v), and as typed to %q", exact.Short, err, typed.Short)
	}
}
