package jail

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tenon/tenon/permissions"
)

type site struct {
	*testing.T
	*Jail
	root string
}

func newSite(t *testing.T, links map[string]string) site {
	root, err := filepath.EvalSymlinks(t.TempDir())
	for _, name := range []string{"w/a", "w/d/a", "w/.env", "w/e/a", "w2/a", "more/a", "lib/a", "state/a", "state/spill/a", "out/a"} {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), 0o644))
	}
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, filepath.Join(root, name)))
	}
	closed, ruleErr := permissions.ParseRule("read:read_file(private)")
	j, jailErr := New(Folders{
		Roots: []string{
			root + "/w",
			root + "/more",
		},
		Library: []string{root + "/lib", root + "/state/spill"},
		Private: []string{root + "/state", root},
		Home:    root + "/out",
	}, permissions.Policy{Deny: []permissions.Rule{closed}})
	if err = errors.Join(err, ruleErr, jailErr); err != nil {
		t.Fatal(err)
	}
	return site{t, j, root}
}

func (s site) place(name string) Place {
	s.Helper()
	p, err := s.Resolve(name)
	if err != nil {
		s.Fatal(err)
	}
	return p
}

func TestZones(t *testing.T) {
	s := newSite(
		t,
		map[string]string{
			"w/up":         "..",
			"w/dangling":   "../out/new",
			"w/innocent":   ".env",
			"w/inner":      "d",
			"w/.env.local": "a",
			"w/hooks":      ".git/hooks",
		},
	)
	for want, names := range map[string]string{
		"workspace":         "a . new/deep/file d/../a inner/a ../more/a up/w/a .env.example id_rsa.pub secret.go keys/main.go cert.pem .gitignore .github/ci.yml",
		"workspace startup": ".git/config .GIT/hooks/x d/.git/hooks/x hooks/pre-commit .tenon/config.toml .vscode/tasks.json",
		"library":           "../lib/a ../state/spill/a",
		"outside":           ".. ../w2/a up/out/a dangling ~/a " + filepath.VolumeName(s.root) + "/no/such/place",
		"outside startup":   "~/.bashrc",
		"secret":            ".env .ENV d/.env.production prod.env innocent .env.local server.key id_ed25519 ~/.ssh/config ~/.aws/credentials .npmrc ../state/a private/a d/private",
	} {
		for name := range strings.FieldsSeq(names) {
			p := s.place(name)
			if got := string(p.Zone) + map[bool]string{true: " startup"}[p.Startup]; got != want {
				t.Errorf("%s is %s, want %s", name, got, want)
			}
		}
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	s := newSite(t, map[string]string{"w/loop": "loop"})
	names := []string{"a\x00", strings.Repeat("a/", 3000), "loop", "a/below"}
	if runtime.GOOS == "windows" { // to which a name below a file is only missing
		names = append(names[:3], "nul", "a:b:c", "d/a:stream", "a.", `\a`, `\\.\pipe\a`)
	}
	for _, name := range names {
		if _, err := s.Resolve(name); err == nil {
			t.Errorf("%.20q was resolved", name)
		}
	}
}

func TestASwapBetweenCheckAndUseIsRefused(t *testing.T) {
	for _, swap := range [][3]string{{"a", "a", "../out/a"}, {"a", "a", ".env"}, {"d/a", "d", "../out"}, {"d/a", "d", "e"}, {"new/a", "new", "../out"}} {
		s := newSite(t, nil)
		p, other, at := s.place(swap[0]), s.place("e/a"), filepath.Join(s.root, "w", swap[1])
		if err := errors.Join(os.RemoveAll(at), os.Symlink(swap[2], at)); err != nil {
			t.Fatal(err)
		}
		_, _, openErr := p.Open()
		for _, err := range []error{openErr, p.Write([]byte("x"), 0o644), other.Move(p)} {
			if err == nil {
				t.Errorf("after the swap %v it was used", swap)
			}
		}
		for _, name := range []string{"out/a", "w/.env", "w/e/a"} {
			if data, _ := os.ReadFile(filepath.Join(s.root, name)); string(data) != name {
				t.Errorf("after the swap %v, %s holds %q", swap, name, data)
			}
		}
	}
}

func TestNoRaceLeadsOut(t *testing.T) {
	s := newSite(t, map[string]string{"w/link": "../out"})
	at := func(name string) string { return filepath.Join(s.root, "w", name) }
	p, stop := s.place("d/a"), make(chan struct{})
	go func() {
		defer close(stop)
		for range 2000 {
			_ = errors.Join(
				os.Rename(at("d"), at("away")),
				os.Rename(at("link"), at("d")),
				os.Rename(at("d"), at("link")),
				os.Rename(at("away"), at("d")),
			)
		}
	}()
	for running := true; running; {
		select {
		case <-stop:
			running = false
		default:
		}
		if f, _, err := p.Open(); err == nil {
			data, _ := io.ReadAll(f)
			if f.Close(); string(data) != "w/d/a" {
				t.Errorf("it read %s", data)
			}
		} else if !running {
			t.Errorf("at rest: %v", err)
		}
	}
}

func TestAMoveKeepsTheFileAndOverwritesNothing(t *testing.T) {
	s := newSite(t, nil)
	before, _ := os.Stat(s.root + "/w/a")
	taken, moved := s.place("a").Move(s.place("d/a")), s.place("a").Move(s.place("../more/new/b"))
	after, _ := os.Stat(s.root + "/more/new/b")
	if got := fmt.Sprint(
		taken,
		"; ",
		moved,
		"; ",
		os.SameFile(before, after),
	); got != "d/a: file already exists; <nil>; true" {
		t.Error(got)
	}
}

func TestARuleThatRestrictsHoldsWhereItsLinksLead(t *testing.T) {
	s := newSite(t, map[string]string{"out/work": "../w", "w/short": "d", "w/one": "a"})
	for pattern, closed := range map[string]string{
		"~/work/e": "w/e/a", s.root + "/out/work/*/a": "w/d/a", "short/**": "w/d/a", "./one": "w/a", "~/work/new": "w/new/a",
	} {
		rule, _ := permissions.ParseRule("read:*(" + pattern + ")")
		grant, _ := permissions.ParseGrant("write:*(" + pattern + ")")
		path := s.place(filepath.Join(s.root, closed)).Path
		action := permissions.Action{Tool: "edit_file", Risk: permissions.Write, Paths: []permissions.Path{path}}

		denying := s.Anchor(permissions.Policy{Mode: permissions.ModeAuto, Deny: []permissions.Rule{rule}})
		if permissions.Decide(denying, action).Verdict != permissions.Deny || !denying.Closes(path.Name) {
			t.Errorf("%s leaves %s open", rule, closed)
		}
		if denying.Closes(s.root + "/w2/a") {
			t.Errorf("%s closes a path that it does not lead to", rule)
		}
		// A repository's author could point a link anywhere.
		allowing := s.Anchor(permissions.Policy{Mode: permissions.ModeAsk, Allow: []permissions.Grant{grant}})
		if permissions.Decide(allowing, action).Verdict != permissions.Ask {
			t.Errorf("%s allows %s through a link", grant, closed)
		}
	}
}
