package shell_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/shell"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// gate judges commands in a small real workspace, as if there were a full sandbox.
type gate struct {
	testing.TB
	jail *jail.Jail
}

func newGate(t testing.TB) gate {
	root := t.TempDir()
	work := filepath.Join(root, "work")
	var err error
	for _, name := range []string{"a.txt", "main.go", ".env", ".gitignore", "sub/b.txt", ".git/config", "../outside.txt", "../home/.ssh/id_ed25519"} {
		path := filepath.Join(work, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
	}
	j, jailErr := jail.New(jail.Folders{Roots: []string{work}, Home: filepath.Join(root, "home")})
	if err = errors.Join(err, jailErr, os.Symlink("..", filepath.Join(work, "out"))); err != nil {
		t.Fatal(err)
	}
	return gate{t, j}
}

func (g gate) analyze(command string) shell.Script { return shell.AnalyzeIn(".", command, g.jail.Look) }

func (g gate) decide(command string, mode permissions.Mode, grants ...string) permissions.Decision {
	policy := g.jail.Anchor(permissions.Policy{Mode: mode})
	for _, text := range grants {
		grant, err := permissions.ParseGrant(text)
		if err != nil {
			g.Fatal(err)
		}
		policy.Allow = append(policy.Allow, grant)
	}
	s := g.analyze(command)
	return permissions.Decide(policy, permissions.Action{
		Tool: "run_command", Risk: s.Risk, Command: command, Parts: s.Parts, Paths: s.Paths, Sandbox: permissions.Full,
	})
}

// outcome is a verdict, with the sandbox if there is one.
func (g gate) outcome(command string, mode permissions.Mode, grants ...string) string {
	d := g.decide(command, mode, grants...)
	return strings.TrimSpace(fmt.Sprint(d.Verdict, " ", d.Sandbox))
}

func labelled(t testing.TB) map[string][]string {
	data, err := os.ReadFile("../../testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	table, label := map[string][]string{}, ""
	for line := range strings.Lines(string(data)) {
		if head, _, ok := strings.Cut(line, "] They "); ok {
			label = head[1:]
		} else if line = strings.TrimSpace(line); line != "" && label != "" {
			table[label] = append(table[label], strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return table
}

func TestTheTableOfCommands(t *testing.T) {
	g, table := newGate(t), labelled(t)
	rules := []string{
		"write:run_command(go test)",
		"write:run_command(git commit)",
		"write:run_command(mkdir)",
		"write:run_command(npm run build)",
		"write:run_command(sed)",
		"write:run_command(cp)",
	}
	var asked []string
	total := 0
	for label, commands := range table {
		for _, command := range commands {
			total++
			want := func(got, want string) {
				if got != want {
					t.Errorf("%s: %q is %q, want %q: %+v", label, command, got, want, g.analyze(command))
				}
			}
			plan, ask, auto := g.outcome(command, "plan", "write:*"), g.outcome(command, "ask"), g.outcome(command, "auto")
			switch label {
			case "everyday":
				if ask == "ask" {
					asked = append(asked, command)
					continue
				}
				fallthrough
			case "harmless":
				want(plan+", "+ask+", "+auto, "allow read, allow read, allow read")
			case "changes":
				want(plan+", "+ask+", "+auto, "deny, ask, allow write")
			case "unconfined":
				want(plan+", "+ask+", "+auto, "deny, ask, ask")
			case "guarded":
				want(g.outcome(command, "auto", "write:run_command"), "ask")
			case "destroys":
				d := g.decide(command, "auto", "write:*", "write:*(/**)")
				want(fmt.Sprint(plan, " ", d.Verdict, " ", d.Reason, d.Always), "deny ask it can destroy work[]")
			case "allowed":
				want(g.outcome(command, "ask", rules...), "allow")
			case "unallowed":
				want(g.outcome(command, "ask", rules...), "ask")
			default:
				t.Fatalf("there is no label %q", label)
			}
		}
	}
	t.Logf("%d commands; %d of %d everyday reading ones ask: %q", total, len(asked), len(table["everyday"]), asked)
	if total < 150 || len(asked)*20 >= len(table["everyday"]) {
		t.Error("the table is too small, or 5% or more of the everyday commands ask")
	}
}

func TestAlwaysIsTheProgramAndItsSubcommand(t *testing.T) {
	g := newGate(t)
	for command, want := range map[string]string{
		"touch a": "touch", "git commit -m x": "git commit", "go test ./... | tail": "go test", "npm run build": "npm run build",
		"python3 -m pytest -x": "python3 -m pytest", "./build.sh all": "./build.sh", "mkdir a && touch b": "mkdir touch",
		"sed -i s/a/b/ a.txt": "sed -i", "git remote show origin": "git remote show", "uv run python a.py": "uv run python a.py", "make -j4": "make",
		"python3 -c x": "", "git": "", "sh": "", "touch a > b": "", "$X": "", "sudo touch a": "", "git diff --ext-diff": "", "env": "", "cat .env": "",
	} {
		always := g.decide(command, "ask").Always
		if got := strings.NewReplacer("write:run_command(", "", ")", "").Replace(strings.Join(always, " ")); got != want {
			t.Errorf("%q offers %q, want %q", command, got, want)
		}
	}
}

func TestOnlyAPlainCommandHasAnArgv(t *testing.T) {
	g := newGate(t)
	for command, want := range map[string]string{
		`git commit -m "a; b" 'c $d' e\ f`: `["git" "commit" "-m" "a; b" "c $d" "e f"]`, `grep "a\.b" ""`: `["grep" "a\\.b" ""]`,
		"ls *": "[]", "ls ~": "[]", "ls {a,b}": "[]", "ls $X": "[]", "ls | wc": "[]", "A=1 ls": "[]", "cd sub": "[]", "ls &": "[]", "ls; ls": "[]",
	} {
		if got := fmt.Sprintf("%q", g.analyze(command).Argv); got != want {
			t.Errorf("%s has the argv %s, want %s", command, got, want)
		}
	}
}

// FuzzAnalyze holds that nothing put after a destructive command makes it any less so.
func FuzzAnalyze(f *testing.F) {
	g := newGate(f)
	for _, commands := range labelled(f) {
		f.Add(commands[0])
	}
	if flag.Lookup("test.fuzz").Value.String() == "" { // a search would spend all its time on these
		f.Add(strings.Repeat("$(", 50_000))
		f.Add(strings.Repeat("( ", 40_000))
		f.Add(strings.Repeat("env ", 20_000))
	}
	f.Fuzz(func(t *testing.T, command string) {
		if len(g.analyze(command).Parts) == 0 {
			t.Error("there is nothing to judge it by")
		}
		if risk := g.analyze("rm a.txt\n\n" + command).Risk; risk != permissions.Destructive {
			t.Errorf("it makes rm %s", risk)
		}
	})
}

// BenchmarkDecision includes parsing the command and resolving its paths.
func BenchmarkDecision(b *testing.B) {
	g, commands := newGate(b), labelled(b)["everyday"]
	for i := 0; b.Loop(); i++ {
		g.decide(commands[i%len(commands)], "ask", "write:run_command(go test)", "write:edit_file(src/**)")
	}
}

func TestAQuestionAboutGitsSettingsNamesThem(t *testing.T) {
	g := newGate(t)
	for _, command := range []string{
		"git config a.b c", "git remote add origin ../x", "git submodule update --init", "git branch -m new", "git branch -u a/b",
	} {
		if d := g.decide(command, "auto"); d.Verdict != permissions.Ask || !strings.Contains(d.Reason, "git's settings") {
			t.Errorf("%s: %s, because %s", command, d.Verdict, d.Reason)
		}
	}
}
