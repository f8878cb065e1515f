package instructions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

type rig struct {
	*fake.World
	workspace string
	policy    permissions.Policy
}

func newRig(t testing.TB, files map[string]string) *rig {
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME"} {
		t.Setenv(name, "")
	}
	r := &rig{World: fake.NewWorld(t)}
	r.Write(".git/HEAD", "")
	for name, content := range files {
		r.Write(name, content)
	}
	return r
}

func (r *rig) link(name, target string) {
	if err := os.Symlink(target, r.Path(name)); err != nil {
		r.T.Skip("there are no links here: ", err)
	}
}

func (r *rig) finder() Finder {
	private := []string{r.State, filepath.Join(r.State, "login.json")}
	j, err := jail.New(jail.Folders{Roots: []string{r.Path(r.workspace)}, Home: r.Env["HOME"], Private: private}, r.policy)
	if err != nil {
		r.T.Fatal(err)
	}
	return Finder{Jail: j, Policy: r.policy, ConfigDir: r.State, Clean: func(s string) string { return s }}
}

// read gives what the model is told, and what the user is.
func (r *rig) read(touched ...string) (told, notice string) {
	var paths []permissions.Path
	for _, name := range touched {
		paths = append(paths, permissions.Path{Name: r.Path(name), Zone: permissions.Workspace})
	}
	found := r.finder().Read(paths, nil)
	for _, f := range found.Files {
		told += f.Text + "\n"
	}
	return told, strings.ReplaceAll(setup.Notice(found.Items), `\`, "")
}

func TestEachAgentsFilesAreToldOnce(t *testing.T) {
	files := map[string]string{}
	for i, name := range []string{
		"AGENTS.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md", ".claude/rules/a/b.md",
		"../state/AGENTS.md", "../home/.claude/CLAUDE.md", "../home/.claude/rules/a.md", "../home/.codex/AGENTS.md",
		"../home/.gemini/GEMINI.md",
	} {
		files[name] = fmt.Sprint("<rule ", i, ">")
	}
	r := newRig(t, files)
	r.Write("CLAUDE.md", "@AGENTS.md\nand more")
	r.Write(".cursorrules", files["AGENTS.md"])
	r.link("GEMINI.md", "AGENTS.md")
	told, notice := r.read(".claude/x")
	for name, rule := range files {
		fake.Equal(t, name, strings.Count(told, rule), 1)
	}
	fake.Has(t, told, "and more")
	fake.Equal(t, "the notice", notice, "")
}

func TestImportsAreNestedAndRelativeAndEndAtACycle(t *testing.T) {
	told, notice := newRig(t, map[string]string{
		"CLAUDE.md": "See @docs/a.md#top, (@my\\ notes) and **@gone.md**. Ask me@no.md of @types/node `@no.md`\r\n" +
			"```\r\n@no.md\r\n```\r\n<!-- @no.md -->",
		"docs/a.md": "AAA @b.md", "docs/b.md": "BBB @a.md @../CLAUDE.md", "b.md": "WRONG", "my notes": "NOTES", "no.md": "WRONG",
	}).read()
	fake.Equal(t, "the copies", fmt.Sprint(strings.Count(told, "AAA"), strings.Count(told, "BBB"), strings.Count(told, "See")), "1 1 1")
	fake.Has(t, told, "NOTES")
	fake.Lacks(t, told, "WRONG")
	fake.Has(t, notice, "gone.md`: imported by CLAUDE.md, but there is no such file")
	fake.Lacks(t, notice, "types")
}

func TestAnImportPassesTheGate(t *testing.T) {
	r := newRig(t, map[string]string{
		"AGENTS.md": "@.env @~/far.md @closed/a.md", ".env": "HIDDEN", "../home/far.md": "FAR", "closed/a.md": "HIDDEN",
		"../home/mine.md": "MINE", "../state/login.json": "HIDDEN",
		"theirs.md": "@~/diary.md", "../home/diary.md": "HIDDEN",
	})
	r.Write("../state/AGENTS.md", "@~/mine.md @login.json @"+strings.ReplaceAll(r.Path("theirs.md"), " ", `\ `))
	rule, _ := permissions.ParseRule("read:*(closed/**)")
	r.policy.Deny = []permissions.Rule{rule}
	told, notice := r.read()
	fake.Has(t, told, "MINE", "diary.md")
	fake.Lacks(t, told, "HIDDEN", "FAR")
	fake.Has(t, notice, ".env`", "a.md`", "login.json`", "diary.md)", "far.md`: imported by AGENTS.md, but it leads outside")

	grant, _ := permissions.ParseGrant("read:*(~/far.md)")
	r.policy.Allow = []permissions.Grant{grant}
	told, _ = r.read()
	fake.Has(t, told, "FAR")
}

func TestASubfolderReachesItsRepositoryAndNoFurther(t *testing.T) {
	r := newRig(t, map[string]string{"docs/a.md": "AAA @b.md", "docs/b.md": "BBB", "api/AGENTS.md": "@../c.md", "c.md": "CCC"})
	r.link("AGENTS.md", "docs/a.md")
	r.link("CLAUDE.md", r.Write("../far.md", "FAR"))
	r.workspace = "api"
	told, notice := r.read()
	fake.Has(t, told, "AAA", "BBB", "CCC")
	fake.Lacks(t, told, "FAR")
	fake.Has(t, notice, "CLAUDE.md`")

	r.policy.Confined = true
	told, _ = r.read()
	fake.Lacks(t, told, "CCC")

	r.policy.Confined = false
	r.Env["HOME"] = r.Work // a repository of dotfiles
	told, _ = r.read()
	fake.Lacks(t, told, "CCC")
}

func TestARuleHoldsForItsPaths(t *testing.T) {
	for front, touched := range map[string]string{
		".claude/rules/a.md|paths:\n  - \"src/**/*.{ts,tsx}\"":      "src/a/b.tsx",
		".claude/rules/a.md|paths:\n  - **/*.go\n  - '!gen/**'":     "a/b.go",
		".claude/rules/a.md|paths: src/api":                         "src/api/b",
		".cursor/rules/a.mdc|globs: *.py, **/*.{ts,tsx}":            "a/b.ts",
		".cursor/rules/a.mdc|globs: \"*.c\", \"*.h\"":               "a/b.h",
		".cursor/rules/a.mdc|globs: [*.c, *.h]\nalwaysApply: false": "b.c",
		"web/.cursor/rules/a.mdc|globs: src/*":                      "web/src/a",
		".github/instructions/a.instructions.md|applyTo: '**/*.rb'": "b.rb",
	} {
		name, front, _ := strings.Cut(front, "|")
		r := newRig(t, map[string]string{name: "---\n" + front + "\n---\nRULE"})
		before, notice := r.read("gen/other.go", "web/other")
		after, _ := r.read(touched)
		fake.Equal(t, front, fmt.Sprint(strings.Contains(before, "RULE"), strings.Contains(after, "RULE"), notice), "false true")
	}
	told, _ := newRig(t, map[string]string{
		".cursor/rules/a.mdc": "---\nglobs:\nalwaysApply: true\n---\nALWAYS @top.md", "top.md": "TOP",
		".cursor/rules/b.mdc": "---\ndescription: For schemas\n---\nLATER", ".cursor/rules/c.mdc": "MANUAL",
	}).read()
	fake.Has(t, told, "ALWAYS", "TOP", "For schemas")
	fake.Lacks(t, told, "LATER", "MANUAL", "alwaysApply")
}

func TestInstructionsPastTheirLimits(t *testing.T) {
	files := map[string]string{
		"AGENTS.md": "START" + strings.Repeat("a", 1<<20), "CLAUDE.md": "@0.md @binary", "binary": "\x00\x01\x02",
		"GEMINI.md": strings.Repeat("b", maxFile), ".windsurfrules": "c",
	}
	for i := range maxDepth + 1 {
		files[fmt.Sprint(i, ".md")] = fmt.Sprint("step", i, " @", i+1, ".md")
	}
	for i := range maxFiles {
		files[fmt.Sprint(".claude/rules/", i, ".md")] = "a rule"
	}
	told, notice := newRig(t, files).read()
	fake.Has(t, told, "START", "[The rest is in", "step4", "no room for these instructions")
	fake.Lacks(t, told, "step5", "bbb")
	fake.Has(t, notice, "first 32 KiB", "5 imports in a row", "binary`", "64 KiB", "200 files", ".windsurfrules")
}

func BenchmarkAProjectWithNone(b *testing.B) {
	finder := newRig(b, nil).finder()
	for b.Loop() {
		finder.Read(nil, nil)
	}
}

func TestALaterStepReadsOnlyWhatItsPathsLeadTo(t *testing.T) {
	files := map[string]string{"AGENTS.md": "main", "sub/AGENTS.md": "nested"}
	for i := range 20 {
		files[fmt.Sprintf(".cursor/rules/%d.mdc", i)] = fmt.Sprintf("---\nglobs: '*.x%d'\n---\nrule %[1]d", i)
	}
	r := newRig(t, files)
	finder := r.finder()
	var cleaned []string // each file that is read or told is
	finder.Clean = func(s string) string {
		cleaned = append(cleaned, s)
		return s
	}
	found := finder.Read(nil, nil)
	step := func(name string) (told string) {
		cleaned = nil
		found = finder.ReadMore(found, []permissions.Path{{Name: r.Path(name), Zone: permissions.Workspace}}, nil)
		for _, f := range found.Files {
			told += f.Text + "|"
		}
		return told
	}
	for range 2 {
		fake.Equal(t, "what is told", step("sub/a.x7"), "[For *.x7]\nrule 7|nested|")
		fake.Equal(t, "what is read", fmt.Sprint(cleaned), "[rule 7 nested]")
	}
	r.Write(".cursor/rules/7.mdc", "---\nglobs: '*.x7'\n---\nnew")
	step(".cursor/rules/7.mdc")
	fake.Equal(t, "a rule that a call has changed", step("a.x7"), "[For *.x7]\nnew|")
}

func TestImportsPastTheLimitAreNotEachLookedAt(t *testing.T) {
	files := map[string]string{}
	for i := range maxFiles + 50 {
		files[fmt.Sprint(i)] = fmt.Sprint("text ", i)
		files["AGENTS.md"] += fmt.Sprintf("@%d ", i)
	}
	items := newRig(t, files).finder().Read(nil, nil).Items
	fake.Equal(t, "the files that were looked at", len(items), maxFiles+1)
	fake.Has(t, items[len(items)-1].Detail, "as is all after it")
}
