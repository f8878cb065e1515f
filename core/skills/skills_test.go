package skills

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/secret"
)

type rig struct {
	*fake.World
	*Registry
}

func newRig(t testing.TB) rig {
	w := fake.NewWorld(t)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME"} {
		t.Setenv(name, "")
	}
	s := &Registry{
		Home:      w.Env["HOME"],
		ConfigDir: w.State,
		DataDir:   w.State,
		Secrets:   &secret.Masker{},
		Log:       slog.New(slog.DiscardHandler),
	}
	s.Environ = func() []string {
		return []string{"PATH=" + w.Env["PATH"], "HOME=" + s.Home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}
	}
	s.Folders = func(roots ...string) jail.Folders {
		return jail.Folders{Roots: roots, Home: s.Home, Private: []string{w.State}}
	}
	s.Tools = []string{"git", "grep", "read_file"}
	return rig{w, s}
}

func (r rig) skill(name, front, body string) {
	if !strings.Contains(front, "description:") {
		front += "\ndescription: d"
	}
	r.Write(".agents/skills/"+name+"/SKILL.md", "---\n"+front+"\n---\n"+body)
}

func (r rig) set() *Set { return r.For(r.Work, permissions.Policy{}, nil) }

func (r rig) link(name, target string) {
	_ = os.MkdirAll(filepath.Dir(r.Path(name)), 0o755)
	if err := os.Symlink(target, r.Path(name)); err != nil {
		r.T.Skip("there are no links here: ", err)
	}
}

func (r rig) offer(prompt string) (call string) {
	for _, c := range r.set().offer(prompt).Calls {
		var a activation
		_ = json.Unmarshal([]byte(c.Args), &a)
		call += a.Name + " " + string(c.Origin)
	}
	return call
}

func (r rig) age() {
	long := time.Now().Add(-time.Hour)
	_ = filepath.WalkDir(r.Root, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, long, long) })
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	const clean = "---\nname: ship\ndescription: 'Use when: asked'\ntags: [a, b c]\n---\nTag it.\n---\nTwice.\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": utf16, "blank lines": "\n\n" + clean + "\n\n",
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"odd spaces":    strings.ReplaceAll(clean, ": ", ":\u00a0"),
		"a bare colon":  strings.ReplaceAll(clean, "'", ""),
		"folded":        strings.Replace(clean, "'Use when: asked'", ">\n  Use when:\n  asked", 1),
		"wrapped":       strings.Replace(clean, "'Use when: asked'", "Use\n  when: asked", 1),
		"a loose hint":  strings.Replace(clean, "tags", "argument-hint: [a] [b]\ntags", 1),
		"a title":       strings.Replace(clean, "ship", "Ship", 1),
		"no name":       strings.Replace(clean, "name: ship\n", "", 1),
		"tags as text":  strings.Replace(clean, "[a, b c]", "a, b c", 1),
		"metadata tags": strings.Replace(clean, "tags: [a, b c]", "metadata:\n  tags: a, b c", 1),
	} {
		r := newRig(t)
		r.Write(".claude/skills/group/ship/SKILL.md", text)
		if k := r.set().Find("ship"); k == nil {
			t.Errorf("%s: %v", name, r.set().Faults)
		} else {
			fake.Equal(
				t,
				name,
				fmt.Sprintf("%s|%q|%s", k.Description, k.Tags, k.body),
				`Use when: asked|["a" "b c"]|Tag it.`+"\n---\nTwice.",
			)
		}
	}
}

func TestABrokenSkillIsSkippedByName(t *testing.T) {
	r := newRig(t)
	r.skill("sound", "requires: {tools: [git], bins: [jq]}", "")
	r.skill("a", "requires: b", "")
	r.skill("b", "pipeline: [sound, a]", "")
	r.skill("lacks", "requires: [sound, nope]", "")
	r.skill("leans", "requires: lacks", "")
	r.skill("stage", "pipeline: [git]", "")
	r.skill("long", "pipeline: "+strings.Repeat("sound ", maxStages+1), "")
	r.skill("large", "", strings.Repeat("x", maxFile))
	r.skill("yaml", "name: x\nstray", "")
	r.skill("flag", "user-invocable: perhaps", "")
	r.skill("name", "name: ../..", "")
	r.Write(".agents/skills/plain/SKILL.md", "# Title")
	r.Write(".agents/skills/open/SKILL.md", "---\ndescription: d")
	r.Write(".agents/skills/folder/SKILL.md/x", "")
	why := map[string]string{}
	for _, f := range r.set().Faults {
		why[filepath.Base(filepath.Dir(f.Path))] = f.Why
	}
	for name, want := range map[string]string{
		"a": "cycle, a -> b -> a", "b": "cycle, a -> b -> a", "lacks": `lacks requires "nope"`, "leans": `lacks requires "nope"`, "stage": `"git", which is no skill`,
		"long": "over 20 stages", "large": "512 KiB", "yaml": "line 3", "flag": "true or false", "name": "its name must be", "plain": "no front matter", "open": "no end", "folder": "a folder",
	} {
		fake.Has(t, why[name], want)
	}
	fake.Equal(t, "what is left", namesOf(r.set().Skills), "sound")
	fake.Has(t, r.set().notice(), "and 3 more")
}

func TestAProjectsLinkReadsNoSecretAndNothingOutside(t *testing.T) {
	r := newRig(t)
	const text = "---\ndescription: private\n---\n"
	outside := r.Write("../outside/far/SKILL.md", text)
	r.link(".agents/skills/file/SKILL.md", outside)
	r.link(".agents/skills/folder", filepath.Dir(outside))
	r.link(".tenon/skills", r.Path("../outside"))
	r.link(".agents/agents/far.md", outside)
	r.link(".agents/skills/secret/SKILL.md", r.Write(".env", text))
	r.link(".agents/skills/loop", ".")
	r.link(".agents/skills/near/SKILL.md", r.Write("docs/near.md", text))
	r.link(".claude/skills", "../.agents/skills")
	set := r.set()
	fake.Equal(
		t,
		"skills, agents, faults and library",
		fmt.Sprint(namesOf(set.Skills), " ", len(set.Agents), len(set.Faults), set.library),
		"near 0 5 []",
	)

	rule, err := permissions.ParseRule("read:*(docs/**)")
	if err != nil {
		t.Fatal(err)
	}
	r.age()
	r.set()
	fake.Equal(
		t,
		"the skills under a deny rule",
		len(r.For(r.Work, permissions.Policy{Deny: []permissions.Rule{rule}}, nil).Skills),
		0,
	)
}

func TestAChangeIsPickedUpAndNoChangeReadsNothing(t *testing.T) {
	r := newRig(t)
	r.Write("../state/skills/ship/SKILL.md", "---\ndescription: the user's\n---\n")
	r.Write(".agents/skills/empty/notes.txt", "")
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() { r.skill("tag", "description: one", "") }, "tag: one"},
		{func() { r.skill("tag", "description: two", "") }, "tag: two"},
		{func() { r.skill("empty", "", "") }, "empty: d"},
		{func() { _ = os.RemoveAll(r.Path(".agents/skills/empty")) }, "tag: two\n- ship: the user's"},
	} {
		r.age()
		before := r.set()
		fake.Equal(t, "the set, with no change", r.set(), before)
		step.change()
		fake.Has(t, r.set().catalogue(), step.want)
	}
}

func TestOnlyAClearMatchActivates(t *testing.T) {
	r := newRig(t)
	r.skill("ship", "description: Cut a release, tag it and publish the archives\ntags: [release, version bump]", "")
	r.skill("pdf", "description: Extract text and tables from PDF files, fill forms, merge documents", "")
	r.skill("plan", "", "")
	r.skill("go-tests", "description: Write unit tests\ntags: [tests]", "")
	r.skill("js-tests", "description: Write unit tests\ntags: [tests]", "")
	r.skill("deploy", "description: Deploy to production servers\ndisable-model-invocation: true", "")
	r.skill("quiet", "user-invocable: false", "")
	for prompt, want := range map[string]string{
		"/ship": "ship command", " /ship\n1.2": "ship command", "/deploy now": "deploy command", "/shipping news": "", "/plan it": "", "/quiet": "",
		"Cut a release, please": "ship match", "extract the tables from report.pdf": "pdf match", "write unit tests in Go": "go-tests match",
		"Summarise the attached invoice using the PDF skill": "pdf match",
		"release": "", "don't cut a release": "", "How do I cut a release?": "", "fix the typo in the pdf skill": "", "write unit tests": "",
		"the release build fails on Windows with a linker error": "", "deploy to production servers": "", "bump the tag": "", "": "", "?": "",
	} {
		fake.Equal(t, prompt, r.offer(prompt), want)
	}
}

func TestWhatAModelIsToldKeepsToItsLimits(t *testing.T) {
	r := newRig(t)
	r.skill("base", "", "small")
	r.skill("large", "requires: base", strings.Repeat("a line of text\n", 8000))
	told := r.set().Find("large").instructions(false)[0]
	fake.Has(t, told, "small", fmt.Sprintf("SKILL.md, from line %d.", 5+strings.Count(told, "a line of text\n")))
	fake.Equal(t, "that it is not clipped", tool.Clip(told), told)
	for i := range 400 {
		if r.skill(fmt.Sprint("skill-", i), "description: "+strings.Repeat("é", 2000), ""); i == 50 || i == 399 {
			catalogue := r.set().catalogue()
			fake.Equal(
				t,
				"that the catalogue fills its room",
				len(catalogue) <= maxCatalogue && len(catalogue) > maxCatalogue*9/10,
				true,
			)
			fake.Equal(t, "that some are left out", strings.Contains(catalogue, "more are not listed"), i == 399)
		}
	}
	spec := r.set().tool(nil)
	fake.Equal(t, "that the tool is small", len(spec.Name+spec.Description)+len(spec.Schema) < 200, true)
}

func TestALongMessageIsLeftToTheModel(t *testing.T) {
	r := newRig(t)
	r.skill("pdf", "", "")
	for size, want := range map[int]string{4 << 10: "pdf match", 4<<10 + 1: ""} {
		const asked = "use the pdf skill"
		fake.Equal(t, fmt.Sprint("the match of ", size, " bytes"), r.offer(asked+strings.Repeat("!", size-len(asked))), want)
	}
}

func TestTheDescriptionsOfTypesAreCutToTheirRoom(t *testing.T) {
	for _, c := range []struct {
		types, written int
		want           string
	}{
		{1, 300, strings.Repeat("é", 300)},
		{1, 301, strings.Repeat("é", 299) + "…"},
		{32, 256, strings.Repeat("é", 256)}, // 8,192 in all
		{32, 257, strings.Repeat("é", 255) + "…"},
	} {
		r := newRig(t)
		for i := range c.types {
			r.Write(
				fmt.Sprintf(".agents/agents/type-%d.md", i),
				"---\ndescription: "+strings.Repeat("é", c.written)+"\n---\n",
			)
		}
		types := r.set().agentTypes(nil)
		fake.Equal(t, "the types", len(types), c.types)
		for _, a := range types {
			fake.Equal(t, "a description", a.Description, c.want)
		}
	}
}

func TestATypeOfSubAgentNeverGetsMoreToolsThanItsFileMeans(t *testing.T) {
	var tools []*tool.Tool
	for _, name := range []string{"read_file", "list_dir", "grep", "git", "run_command", "db__query"} {
		tools = append(tools, &tool.Tool{Spec: tool.Spec{Name: name}})
	}
	for front, want := range map[string]string{
		"model: opus": "[] false 0", "tools: [grep, git]\nread_only: true\nsteps: 9": "[grep git] true 9",
		"tools: Read, Bash(git diff:*), TaskList": "[read_file list_dir git run_command] false 0",
		"tools: []": "[none] false 0", "tools: SendMessage": "[none] false 0", "tools: mcp__db": "[db__query] false 0", "tools: mcp__db__query": "[db__query] false 0",
		"disallowedTools: Bash, Read\npermissionMode: plan\nmaxTurns: 3": "[grep db__query] true 3",
		"tools: grpe": `"grpe" is none`, "tools: {write: false}": "must be a list", "steps: many": "whole number", "read_only: kind of": "true or false",
	} {
		r := newRig(t)
		r.Write(".claude/agents/README.md", "# Agents")
		r.Write(".claude/agents/helper.md", "---\ndescription: d\n"+front+"\n---\nHelp.")
		got := fmt.Sprint(r.set().Faults)
		for _, a := range r.set().agentTypes(tools) {
			fake.Equal(t, "the faults", got, "[]")
			fake.Has(t, builtin.SpawnAgent(a).Description, "helper (d")
			got = fmt.Sprint(a.Tools, a.ReadOnly, a.Steps)
		}
		fake.Has(t, got, want)
	}
}

func TestASubAgentSearchesItsPastUnlessItsFileForbidsThat(t *testing.T) {
	tools := []*tool.Tool{{Spec: tool.Spec{Name: "grep"}}, {Spec: tool.Spec{Name: "search_session"}}}
	for front, want := range map[string]string{
		"tools: Grep": "[grep search_session]", "disallowedTools: search_session": "[grep]",
	} {
		r := newRig(t)
		r.Write(".claude/agents/helper.md", "---\ndescription: d\n"+front+"\n---\nHelp.")
		r.Tools = append(r.Tools, "search_session")
		fake.Equal(t, front, fmt.Sprint(r.set().agentTypes(tools)[0].Tools), want)
	}
}

func TestAnInstallRunsNothingAndKeepsInsideItsFolder(t *testing.T) {
	r := newRig(t)
	r.Write("src/skills/one/SKILL.md", "---\nname: ../../One\ndescription: d\nrequires: two\n---\n")
	r.Write("src/.claude/skills/two/SKILL.md", "---\ndescription: d\n---\n")
	r.Write("src/skills/three/SKILL.md", "---\ndescription: d\n---\n")
	r.Write("src/skills/broken/SKILL.md", "no")
	_ = os.Chmod(r.Write("src/skills/one/run.sh", "script"), 0o755)
	r.link("src/skills/one/same.sh", "run.sh")
	r.link("src/skills/one/far", r.Write("private", "---\ndescription: d\n---\n"))
	r.link("src/skills/one/up", "..")
	r.link("src/skills/far/SKILL.md", r.Path("private"))
	r.Write("src/.gitattributes", "* filter=mark\n")
	r.Write("src/.gitmodules", "[submodule \"sub\"]\npath = sub\nurl = ./missing\n")
	for _, args := range []string{"init -b main", "add .", "update-index --add --cacheinfo 160000," + strings.Repeat("1", 40) + ",sub", "-c user.name=a -c user.email=a@example.com commit -m a"} {
		cmd := exec.Command("git", strings.Fields(args)...)
		cmd.Dir, cmd.Env = r.Path("src"), r.Environ()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	mark := fmt.Sprintf("touch '%s'", r.Path("ran"))
	for _, hook := range []string{"post-checkout", "post-index-change", "reference-transaction"} {
		_ = os.Chmod(r.Write("hooks/"+hook, "#!/bin/sh\n"+mark), 0o755)
	}
	r.Write(
		"../home/.gitconfig",
		fmt.Sprintf(
			"[url %q]\ninsteadOf = https://github.com/team/kit.git\n[core]\nhooksPath = %q\n[filter \"mark\"]\nsmudge = %q\n[submodule]\nrecurse = true\n"+
				"[hook \"mark\"]\ncommand = %[3]q\nevent = post-index-change\nevent = reference-transaction\n",
			"file://"+r.Path("src"),
			r.Path("hooks"),
			mark,
		),
	)
	for source, want := range map[string]string{
		"team/kit": "two one three", "file://" + r.Path("src"): "two one three", r.Path("src"): "two one three",
		"team/kit/skills/three": "three", "https://github.com/team/kit/tree/main/skills/three": "three",
	} {
		done, err := r.Install(t.Context(), source, nil, true)
		fake.Equal(t, source, fmt.Sprint(done.Names, err), "["+want+"] <nil>")
	}
	_ = os.RemoveAll(r.Dir())
	done, err := r.Install(t.Context(), "team/kit", []string{"one"}, false)
	fake.Equal(t, "one, with what it requires", fmt.Sprint(done.Names, err), "[one two] <nil>")
	fake.Has(t, fmt.Sprint(done.Skipped), "broken/SKILL.md", "far/SKILL.md", "one/far", "one/up")
	var files []string
	_ = fs.WalkDir(os.DirFS(r.Dir()), ".", func(name string, e fs.DirEntry, _ error) error {
		if info, _ := e.Info(); !e.IsDir() {
			files = append(files, name+" "+info.Mode().String()[:4])
		}
		return nil
	})
	fake.Equal(
		t,
		"the files",
		strings.Join(files, ", "),
		"one/SKILL.md -rw-, one/run.sh -rwx, one/same.sh -rwx, two/SKILL.md -rw-",
	)
	fake.Equal(t, "the mark of a hook or a filter", r.Read("ran"), fake.Absent)
	for source, want := range map[string]string{
		"--upload-pack=x": "no git URL", "ext::sh -c x": "no git URL", "file://" + r.Path("none"): "could not clone", "team/kit/../../..": "no skill there",
	} {
		_, err := r.Install(t.Context(), source, nil, false)
		fake.Has(t, fmt.Sprint(err), want)
	}
}

func BenchmarkOfferWithNothingChanged(b *testing.B) {
	for _, n := range []int{0, 20, 200} {
		r := newRig(b)
		for i := range n {
			r.skill(fmt.Sprint("skill-", i), "description: "+strings.Repeat(fmt.Sprint("word", i, " "), 40), "")
		}
		r.age()
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				r.offer("fix the failing test in the parser")
			}
		})
	}
}
