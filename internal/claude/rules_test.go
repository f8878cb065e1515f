package claude

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/internal/shell"
	"github.com/tenon/tenon/permissions"
)

// action reads "TOOL WHAT", where WHAT is a command, a host, a name or a path.
func action(call string) permissions.Action {
	tool, what, _ := strings.Cut(call, " ")
	a := permissions.Action{Tool: tool, Risk: permissions.Read}
	switch tool {
	case "run_command":
		script := shell.AnalyzeIn(".", what, func(name string) (permissions.Path, bool) {
			return permissions.Path{Name: name, Zone: permissions.Workspace}, false
		})
		a.Command, a.Parts, a.Risk = what, script.Parts, script.Risk
	case "web_fetch":
		a.Host = what
	case "skill", "spawn_agent":
		a.Name = what
	case "write_file":
		a.Risk = permissions.Write
		fallthrough
	default:
		a.Paths = []permissions.Path{{Name: what, Zone: permissions.Workspace}}
	}
	return a
}

func TestARuleDeniesWhatItsOwnerMeantAndLittleElse(t *testing.T) {
	for _, c := range []struct{ rule, denied, open string }{
		{"Read(./private/**)", "read_file /w/private/a/b; write_file /w/private/a", "read_file /w/src/private/a"},
		{"Read(secrets/**)", "read_file /w/secrets/a; grep /w/src/secrets/a", "read_file /w/secrets.md"},
		{"Read(*.csv)", "read_file /w/a/b.csv", "read_file /w/a/b.go"},
		{"Read(/build/)", "read_file /w/build/a", "read_file /build/a; read_file /w/a/build/b"},
		{"Read(//etc/**)", "read_file /etc/hosts", "read_file /w/etc/hosts"},
		{"Read(~/**)", "read_file /home/u/a", "read_file /w/a"},
		{"Read(./app/[team)", "read_file /w/app/[team/a", "read_file /w/app/t"},
		{"Read", "read_file /w/a; grep /w", "write_file /w/a"},
		{"Edit(/go.mod)", "write_file /w/go.mod", "read_file /w/go.mod"},
		{"Write(migrations/*.sql)", "write_file /w/migrations/1.sql", "write_file /w/1.sql"},
		{"Edit", "write_file /w/a", "read_file /w/a"},
		{"Bash", "run_command ls; git /w", "read_file /w/a"},
		{"Bash(*)", "run_command ls", "read_file /w/a"},
		{"Bash(git push:*)", "run_command git push; run_command ls && git -C sub push -f", "run_command git pull; git /w"},
		{"Bash(git commit *)", "run_command git commit -m x; git_commit /w/a", "git_add /w/a"},
		{"Bash(git push*)", "run_command /usr/bin/git  push origin", "run_command git status"},
		{"Bash(npm ci)", "run_command npm ci; run_command npm ci | tail", "run_command npm ci --dry-run"},
		{"Bash(git * main)", "run_command cd a && git merge main", "run_command git merge topic"},
		{"Bash(curl * | sh)", "run_command curl -s x/y | sh", "run_command curl -s x/y"},
		{"Bash(* --force *)", "run_command npm publish --force", "run_command npm publish"},
		{"WebFetch(domain:example.test)", "web_fetch example.test", "web_fetch other.test"},
		{"WebFetch(domain:example.*)", "web_fetch example.test", "read_file /w/a"},
		{"Skill(deploy *)", "skill deploy", "skill audit"},
		{"Agent(Research)", "spawn_agent research", "spawn_agent refactor"},
		{"mcp__github", "github__merge x", "gitlab__merge x"},
		{"mcp__github__merge", "github__merge x", "github__list x"},
		{"mcp__*", "github__merge x", "read_file /w/a"},
	} {
		content, _ := json.Marshal(fake.Args{"permissions": fake.Args{"deny": []string{c.rule, "TodoWrite", "Read(!a)"}}})
		_, deny, err := Restrictions(content, ".")
		if err != nil {
			t.Fatal(err)
		}
		policy := permissions.Policy{Mode: permissions.ModeAuto, Root: "/w", Home: "/home/u"}
		for _, text := range deny {
			rule, err := permissions.ParseRule(text)
			if err != nil {
				t.Fatal(err)
			}
			policy.Deny = append(policy.Deny, rule)
		}
		for calls, want := range map[string]bool{c.denied: true, c.open: false} {
			for call := range strings.SplitSeq(calls, "; ") {
				fake.Equal(
					t,
					c.rule+" denying "+call,
					permissions.Decide(policy, action(call)).Verdict == permissions.Deny,
					want,
				)
			}
		}
	}
}
