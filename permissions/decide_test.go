package permissions

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func policy(t testing.TB, mode Mode, rules ...string) Policy {
	p := Policy{Mode: mode, Root: "/w", Home: "/home/u"}
	for _, line := range rules {
		effect, text, _ := strings.Cut(line, " ")
		rule, err := ParseRule(text)
		if err != nil {
			t.Fatal(err)
		}
		switch effect {
		case "allow":
			grant, _ := ParseGrant(text)
			p.Allow = append(p.Allow, grant)
		case "ask":
			p.Ask = append(p.Ask, rule)
		default:
			p.Deny = append(p.Deny, rule)
		}
	}
	return p
}

func file(risk Risk, name string, zone Zone) Action {
	tool := map[Risk]string{Read: "read_file", Write: "edit_file", Destructive: "delete_file"}[risk]
	return Action{Tool: tool, Risk: risk, Paths: []Path{{Name: name, Zone: zone, Startup: strings.Contains(name, ".git/")}}}
}

func command(risk Risk, line string, sandbox Cover) Action {
	return Action{
		Tool:    commandTool,
		Risk:    risk,
		Command: line,
		Sandbox: sandbox,
		Parts:   []Part{{Words: strings.Fields(line), Risk: risk, Prefix: 2}},
	}
}

var (
	outsideTool = Action{Tool: "notes__add", Risk: Write}
	request     = Action{Tool: "web_fetch", Risk: Read, Host: "docs.example.com"}
)

func outcome(d Decision) string {
	if d.Sandbox != "" {
		return "sandbox"
	}
	return string(d.Verdict)
}

func TestTheModes(t *testing.T) {
	for _, c := range []struct {
		action Action
		want   string // in plan, ask, auto-edit and auto
	}{
		{file(Read, "/w/a", Workspace), "allow allow allow allow"},
		{file(Read, "/go/a", Library), "allow allow allow allow"},
		{file(Read, "/w/.git/config", Workspace), "allow allow allow allow"},
		{Action{Tool: "ask_user", Risk: Read}, "allow allow allow allow"},
		{file(Write, "/w/a", Workspace), "deny ask allow allow"},
		{command(Read, "git log", Full), "sandbox sandbox sandbox sandbox"},
		{command(Read, "git log", ""), "ask ask ask ask"},
		{command(Write, "go test", Full), "deny ask ask sandbox"},
		{command(Write, "go test", ""), "deny ask ask ask"},
		{outsideTool, "deny ask ask ask"},
		{file(Read, "/w/.env", Secret), "ask ask ask ask"},
		{file(Read, "/x/a", Outside), "ask ask ask ask"},
		{request, "ask ask ask ask"},
		{file(Write, "/w/.env", Secret), "deny ask ask ask"},
		{file(Write, "/go/a", Library), "deny ask ask ask"},
		{file(Write, "/w/.git/config", Workspace), "deny ask ask ask"},
		{file(Destructive, "/w/a", Workspace), "deny ask ask ask"},
		{Action{Tool: "unlabelled"}, "deny ask ask ask"},
	} {
		var got []string
		for _, mode := range []Mode{ModePlan, ModeAsk, ModeAutoEdit, ModeAuto} {
			got = append(got, outcome(Decide(policy(t, mode), c.action)))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v is %v, want %s", c.action, got, c.want)
		}
	}
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		rules  string
		action Action
		want   Verdict
	}{
		{"allow write:edit_file", file(Write, "/w/a", Workspace), Allow},
		{"allow read:edit_file", file(Write, "/w/a", Workspace), Ask},
		{"allow write:write_file", file(Write, "/w/a", Workspace), Ask},
		{"allow write:edit_file", file(Write, "/x/a", Outside), Ask},
		{"allow write:edit_file(src)", file(Write, "/w/src/deep/a", Workspace), Allow},
		{"allow write:edit_file(src/**)", file(Write, "/w/src2/a", Workspace), Ask},
		{"allow write:edit_file(*.md)", file(Write, "/w/docs/a.md", Workspace), Allow},
		{"allow write:edit_file(*.md)", file(Write, "/x/a.md", Outside), Ask},
		{"allow write:*(**)", file(Write, "/w/.git/hooks/x", Workspace), Ask},
		{"allow read:*(~/notes/**)", file(Read, "/home/u/notes/a", Outside), Allow},
		{"allow read:*(../lib)", file(Read, "/lib/a", Outside), Allow},
		{"allow read:*(~/notes/**)", file(Write, "/home/u/notes/a", Outside), Ask},
		{"allow read:*(~/notes/**)", file(Read, "/home/u/notes/.env", Secret), Ask},
		{"allow read:*(~/notes)", file(Read, "/home/u/notes/.env", Secret), Ask},
		{"allow read:read_file(.env)", file(Read, "/w/.env", Secret), Allow},
		{"allow write:*(/x/**)", command(Write, "go test", Full), Ask},
		{"allow write:notes__*", outsideTool, Allow},
		{"allow read:web_fetch(host:*.example.com)", request, Allow},
		{"allow read:web_fetch(host:example.com)", request, Ask},
		{"allow read:web_fetch; deny read:*(host:DOCS.example.com)", request, Deny},
		{"allow write:*; ask write:edit_file(go.mod)", file(Write, "/w/go.mod", Workspace), Ask},
		{"allow write:*; ask read:*; deny write:*(vendor)", file(Write, "/w/Vendor/a", Workspace), Deny},
		{"deny read:*(caf\u00e9)", file(Read, "/w/CAFE\u0301/a", Workspace), Deny},
		{"deny read:*(passwords)", file(Read, "/w/pa\u00dfword\u017f", Workspace), Deny},
		{"deny read:*(/etc/app/**)", file(Read, "/private/etc/app/a", Outside), Deny},
		{"deny read:*(/app/**)", file(Read, "/private/app/a", Outside), Ask},
		{"deny write:run_command(git push)", command(Write, "Git push", Full), Deny},
		{"deny write:run_command(like:git push *)", command(Write, "GIT push", Full), Deny},
		{"deny write:*(vendor)", file(Read, "/w/vendor/a", Workspace), Allow},
		{"deny read:*(private/**)", file(Destructive, "/w/private/a", Workspace), Deny},
		{"deny destructive:*", file(Write, "/w/a", Workspace), Ask},
		{"allow write:run_command(git); deny write:run_command(git push -f)", command(Write, "/opt/git push origin -f", Full), Deny},
		{"allow write:run_command(git); deny write:run_command(git push -f)", command(Write, "git push origin", Full), Allow},
		{"allow read:run_command(git log)", command(Read, "git log -5", ""), Allow},
	} {
		if d := Decide(policy(t, ModeAsk, strings.Split(c.rules, "; ")...), c.action); d.Verdict != c.want {
			t.Errorf("under %q, %+v is %+v, want %s", c.rules, c.action, d, c.want)
		}
	}
}

func TestWhatAQuestionOffersAndADenialNames(t *testing.T) {
	for _, c := range []struct {
		action        Action
		subject, flag string
	}{
		{file(Write, "/w/a", Workspace), "edit_file", " --allow write:edit_file"},
		{file(Read, "/x/[1]/a", Outside), "reading in /x/[1]", ` --allow 'read:*(/x/\[1\]/**)'`},
		{command(Write, "go test ./...", Full), "“go test …”", " --allow 'write:run_command(go test)'"},
		{request, "docs.example.com", " --allow 'read:web_fetch(host:docs.example.com)'"},
		{file(Read, "/home/u/a", Outside), "", "approve it"},
		{file(Read, "/x/.env", Secret), "", "approve it"},
		{file(Destructive, "/w/a", Workspace), "", "approve it"},
	} {
		p := policy(t, ModeAsk)
		if got := Decide(p, c.action).Subject(); got != c.subject {
			t.Errorf("%+v offers %q, want %q", c.action, got, c.subject)
		}
		p.Unattended = true
		if d := Decide(p, c.action); d.Verdict != Deny || !strings.HasSuffix(d.Reason, c.flag) {
			t.Errorf("unattended, %+v is %+v, want a denial that ends with %q", c.action, d, c.flag)
		}
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "edit_file", "write:", "run:x", "write:x(", "write:x()", "write:x([)", "write:[", "write:run_command(git *)",
		"destructive:delete_file", "write:x(" + strings.Repeat("*a", 20) + ")",
	} {
		if _, err := ParseGrant(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// TestNoRulesLoosenWhatMustHold tries seeded policies against seeded actions.
func TestNoRulesLoosenWhatMustHold(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	one := func(from ...string) string { return from[random.IntN(len(from))] }
	flip := func() bool { return random.IntN(2) == 0 }
	verdicts := map[Verdict]int{}
	for range 30_000 {
		var rules []string
		for range random.IntN(6) {
			rules = append(
				rules,
				one(
					"allow",
					"allow",
					"allow",
					"allow",
					"allow",
					"ask",
					"deny",
				)+" "+one(
					"read",
					"write",
					"write",
					"destructive",
				)+":"+
					one(
						"*",
						"*(/**)",
						"*(a)",
						"*(.env)",
						"edit_file",
						"run_command",
						"run_command(rm)",
						"run_command(go test)",
						"*(host:h)",
					),
			)
		}
		p := policy(t, Mode(one("plan", "ask", "auto-edit", "auto", "")), rules...)
		p.Unattended = random.IntN(5) == 0
		risk := func() Risk { return Risk(one("read", "read", "write", "write", "destructive")) }
		a := Action{
			Tool:    one("edit_file", commandTool),
			Risk:    risk(),
			Host:    one("", "", "", "h"),
			Sandbox: Cover(one("", "partial", "full")),
		}
		worst, startup := a.Risk, false
		for i := random.IntN(3); a.Tool == commandTool && i >= 0; i-- {
			part := Part{
				Words:  strings.Fields(one("rm a", "go test", "ls")),
				Risk:   risk(),
				Prefix: random.IntN(2),
				Opaque: random.IntN(8) == 0,
				Wide:   flip(),
			}
			if a.Command, a.Parts = "x", append(a.Parts, part); part.Risk.level() > worst.level() {
				worst = part.Risk
			}
		}
		for range random.IntN(3) {
			path := Path{
				Name:     one("/w/a", "/w/.env", "/x/a"),
				Zone:     Zone(one("workspace", "workspace", "library", "outside", "secret")),
				Startup:  random.IntN(6) == 0,
				OnlyRead: flip(),
			}
			a.Paths, startup = append(a.Paths, path), startup || path.Startup && !path.OnlyRead && worst != Read
		}

		d := Decide(p, a)
		verdicts[d.Verdict]++
		must := func(holds bool, what string) {
			if !holds {
				t.Fatalf("%s\n%s\n%+v\n%+v", what, fmt.Sprint(p.Mode, rules), a, d)
			}
		}
		must(d.Reason != "", "a decision has no reason")
		must(
			worst != Destructive && !startup || d.Verdict != Allow && d.Always == nil,
			"something destructive, or a startup file, can be allowed ahead",
		)
		must(p.Mode != ModePlan || worst == Read && d.Sandbox != Write || d.Verdict == Deny, "plan mode changes something")
		must(!p.Unattended || d.Verdict != Ask, "nobody is there to ask")
		must(d.Sandbox == "" || a.Sandbox != "", "it is to run in a sandbox that is not there")
		must(
			d.Verdict != Allow || a.Command == "" || d.Sandbox != "" || len(p.Allow) > 0,
			"a command runs as the user, who approved nothing",
		)
		granted := p
		for _, text := range d.Always {
			grant, _ := ParseGrant(text)
			granted = granted.withGrants(grant)
		}
		must(d.Always == nil || granted.allows(a), `"always" would ask again`)
		p.Deny = append(p.Deny, Rule{risk: Read, tool: "*"})
		must(Decide(p, a).Verdict == Deny, "a deny rule is beaten")
	}
	if verdicts[Allow] < 1000 || verdicts[Ask] < 1000 || verdicts[Deny] < 1000 {
		t.Errorf("the cases are too one-sided to show much: %v", verdicts)
	}
}

func BenchmarkDecideUnder100Rules(b *testing.B) {
	var rules []string
	for i := range 25 {
		rules = append(
			rules,
			fmt.Sprintf("allow write:run_command(tool%d run)", i),
			fmt.Sprintf("allow write:edit_file(src%d/**)", i),
			fmt.Sprintf("deny write:*(vendor%d/**)", i),
			fmt.Sprintf("ask write:run_command(deploy%d)", i),
		)
	}
	p, a := policy(b, ModeAsk, rules...), file(Write, "/w/cmd/main.go", Workspace)
	for b.Loop() {
		Decide(p, a)
	}
}

func TestOnlyAQuestionThatAutoWouldSpareOffersIt(t *testing.T) {
	build, push := command(Write, "go build", Full), command(Write, "git push", Full)
	push.Parts[0].NoSandbox = "it sends"
	noCheckpoints := policy(t, ModeAuto)
	noCheckpoints.NoCheckpoints = true
	for name, c := range map[string]struct {
		policy Policy
		action Action
		want   bool
	}{
		"ask":           {policy(t, ModeAsk), build, true},
		"auto-edit":     {policy(t, ModeAutoEdit), build, true},
		"no sandbox":    {policy(t, ModeAsk), command(Write, "go build", ""), false},
		"a rule":        {policy(t, ModeAsk, "ask write:run_command(go)"), build, false},
		"no checkpoint": {noCheckpoints, build, false},
		"a push":        {policy(t, ModeAsk), push, false},
		"destructive":   {policy(t, ModeAsk), command(Destructive, "rm a", Full), false},
		"an edit":       {policy(t, ModeAsk), file(Write, "/w/a", Workspace), false},
	} {
		if d := Decide(c.policy, c.action); d.Verdict != Ask || d.OffersAuto != c.want {
			t.Errorf("%s: %+v", name, d)
		}
	}
}

func TestARuleForTheGitHubToolHoldsForACommandThatReadsWithIt(t *testing.T) {
	view := command(Read, "gh pr view", Full)
	view.Parts[0].GitHub = true
	for rule, want := range map[string]string{"ask read:gh": "ask", "deny read:gh": "deny", "deny read:git": "sandbox"} {
		if got := outcome(Decide(policy(t, ModeAuto, rule), view)); got != want {
			t.Errorf("under %q it is %s, want %s", rule, got, want)
		}
	}
}
