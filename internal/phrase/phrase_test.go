package phrase

import (
	"slices"
	"testing"
)

func TestAListIsCutOnlyPastItsLimitAndIsLeftAsItWas(t *testing.T) {
	items := []string{"a", "b", "c"}
	if got := First(items, 1); !slices.Equal(got, []string{"a", "and 2 more"}) {
		t.Errorf("past the limit it is %q", got)
	}
	if got := First(items, 3); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("at the limit it is %q", got)
	}
}

func TestTextIsFittedByCharacters(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{OneLine(" a\r\n\x1b\tb "), "a b"},
		{Shorten("äöü", 3), "äöü"},
		{Shorten("äöüß", 3), "äö…"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
