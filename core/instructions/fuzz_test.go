package instructions

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
)

// Whatever a project's files import, and whatever front matter its rules have, the model is told no secret and
// nothing from outside, no file twice, and a rule's text no less for a call that touches a path.
func FuzzImports(f *testing.F) {
	f.Add("See @docs/a.md and @.env.", "@leaf.md @../AGENTS.md @../../outside.md", "---\nglobs: *.go, src/**\n---\n@docs/leaf.md")
	f.Add("@link.md `@docs/leaf.md`\n```\n@docs/a.md\n```", "@~/.ssh/config", "---\npaths:\n  - \"!{a,b}/*\"\n---\nx")
	f.Add("(@./docs/leaf.md#L1-2) <!-- @x -->", "", "---\ndescription: Use when: asked\nalwaysApply: true\n---\n@../../link.md")
	const closed, leaf = "words-that-stay-closed", "words-of-the-leaf"
	r := newRig(f, map[string]string{".env": closed, "docs/leaf.md": leaf})
	outside := filepath.Join(filepath.Dir(r.Work), "outside.md")
	fake.Equal(f, "writing outside", os.WriteFile(outside, []byte(closed), 0o600), nil)
	r.link("link.md", outside)
	finder := r.finder() // one for all, since each new jail runs git
	read := func(touched ...permissions.Path) (told string) {
		for _, file := range finder.Read(touched, nil).Files {
			told += file.Text + "\n"
		}
		return told
	}

	f.Fuzz(func(t *testing.T, main, imported, rule string) {
		if strings.Contains(main+imported+rule, "words-") {
			return
		}
		r.T = t
		r.Write("AGENTS.md", main)
		r.Write("docs/a.md", imported)
		r.Write(".cursor/rules/r.mdc", rule)
		atStart := read()
		later := read(permissions.Path{Name: r.Path("src/a.go"), Zone: permissions.Workspace})
		fake.Lacks(t, later, closed)
		if !strings.HasPrefix(later, atStart) {
			t.Errorf("the model was told %q, and after a call %q", atStart, later)
		}
		if strings.Count(later, leaf) > 1 {
			t.Errorf("a file is told twice: %q", later)
		}
	})
}
