package jail

import (
	"testing"

	"github.com/tenon/tenon/permissions"
)

func TestWhatIsClosedStaysSoUnderEverySpellingThatMacOSTakesForIt(t *testing.T) {
	s := newSite(t, nil)
	for _, name := range []string{
		"../STATE/a", "../\u017ftate/new", "~/.\u00dfh/config", ".\u017fecrets", "\u017fecrets.json",
		"~/Library/Keychains/login.keychain-db", "~/library/application support/Google/Chrome/Default/Cookies",
	} {
		if zone := s.place(name).Zone; zone != permissions.Secret {
			t.Errorf("%+q is %s", name, zone)
		}
	}
	for _, name := range []string{".hu\u017fky/pre-commit", ".pro\ufb01le", ".v\u017fcode"} {
		if !s.place(name).Startup {
			t.Errorf("%+q is no startup file", name)
		}
	}
	if zone := s.place("library/cookies/jar.go").Zone; zone != permissions.Workspace {
		t.Errorf("a project's own library is %s", zone)
	}
}

func TestAPlaceIsAtAnotherSpellingOfItsPathButNotAtALink(t *testing.T) {
	s := newSite(t, nil)
	if !s.place("new").IsAt(s.root + "/w/NEW") {
		t.Error("the case counts")
	}
	s = newSite(t, map[string]string{"w/link": "d"})
	behind := Place{Path: permissions.Path{Name: s.root + "/w/LINK/a"}, exists: true}
	if behind.IsAt(s.root+"/w/link/a") || s.place("a").IsAt(s.root+"/w/d/a") {
		t.Error("a link or another file counts as the place")
	}
}
