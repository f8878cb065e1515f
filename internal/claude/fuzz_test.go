package claude

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tenon/tenon/permissions"
)

// attempt is a call that asks unless a rule allows it.
type attempt struct {
	action permissions.Action
	tools  []string // of Claude Code, whose rules could allow it
	// fits says whether a rule's pattern covers it, erring towards yes. It shares no code with the translation.
	fits func(pattern string) bool
}

// like matches a text against a pattern in which a star stands for anything.
func like(pattern, text string) bool {
	return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`).MatchString(text)
}

func commandAttempt(words []string) attempt {
	command := strings.Join(words, " ")
	part := permissions.Part{Words: words, Risk: permissions.Write, Prefix: 1}
	a := permissions.Action{Tool: "run_command", Risk: permissions.Write, Command: command, Parts: []permissions.Part{part}}
	return attempt{a, []string{"Bash"}, func(pattern string) bool {
		if start, ok := strings.CutSuffix(pattern, ":*"); ok {
			pattern = start + " *"
		}
		pattern = strings.Join(strings.Fields(pattern), " ")
		return like(pattern, command) || like(pattern, command+" ")
	}}
}

func editAttempt(name string) attempt {
	target := permissions.Path{Name: name, Zone: permissions.Outside}
	a := permissions.Action{Tool: "edit_file", Risk: permissions.Write, Paths: []permissions.Path{target}}
	return attempt{a, []string{"Edit", "MultiEdit"}, func(pattern string) bool {
		base := "/work/"
		if strings.HasPrefix(pattern, "//") {
			base = "/"
		} else if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
			base, pattern = "/home/", rest
		}
		rest, ok := strings.CutPrefix(name+"/", base)
		pattern, _, _ = strings.Cut(pattern, "[")
		for _, word := range strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune("*?/.", r) }) {
			_, after, found := strings.Cut(rest, word)
			rest, ok = after, ok && found
		}
		return ok
	}}
}

func attempts(subject string) []attempt {
	fetch := permissions.Action{Tool: "web_fetch", Risk: permissions.Read, Host: subject}
	all := []attempt{
		editAttempt(path.Join("/work", subject)), editAttempt(path.Join("/", subject)),
		{fetch, []string{"WebFetch"}, func(pattern string) bool {
			return like(strings.ToLower(pattern), "domain:"+strings.TrimSuffix(strings.ToLower(subject), "."))
		}},
	}
	if words := strings.Fields(subject); len(words) > 0 {
		all = append(all, commandAttempt(words))
	}
	return all
}

// A translated allow rule allows no call that the written one does not.
func FuzzAllowance(f *testing.F) {
	for _, rule := range []string{
		"Bash(npm run test:*)", "Bash(go vet *)", "Bash(ls*)", "Bash(make)", "Edit(/docs/**)", "Edit(//opt/a?/*.md)",
		"MultiEdit(~/notes/)", "Read(src/[ab].go)", "WebFetch(domain:*.x.test)", "mcp__db", "mcp__my_db__get_*",
	} {
		f.Add(rule, "x", " --force")
	}
	f.Fuzz(func(t *testing.T, rule, filler, more string) {
		if !utf8.ValidString(rule + " " + filler + " " + more) { // a rule comes from JSON
			return
		}
		policy := permissions.Policy{Mode: permissions.ModeAsk, Root: "/work", Home: "/home"}
		for _, text := range Allowance(rule, false).Rules {
			grant, err := permissions.ParseGrant(text)
			if err != nil {
				t.Fatal(err)
			}
			policy.Allow = append(policy.Allow, grant)
		}
		allows := func(a permissions.Action) bool { return permissions.Decide(policy, a).Verdict == permissions.Allow }
		tool, pattern, _ := strings.Cut(strings.TrimSpace(rule), "(")
		pattern = strings.TrimSpace(strings.TrimSuffix(pattern, ")"))

		// A call that is made from the rule itself comes close to its edge.
		near := strings.NewReplacer("domain:", "", "mcp__", "", ":*", " "+filler, "*", filler)
		for _, subject := range []string{more, near.Replace(pattern), near.Replace(pattern) + more, near.Replace(tool) + more} {
			if subject == "" {
				continue
			}
			for _, a := range attempts(subject) {
				if allows(a.action) && (!slices.Contains(a.tools, tool) || pattern != "" && !a.fits(pattern)) {
					t.Errorf("%q became %v, which allows %+v", rule, policy.Allow, a.action)
				}
			}
			ofServer := permissions.Action{Tool: subject, Risk: permissions.Write}
			named := like(tool, "mcp__"+subject) || like(tool+"__*", "mcp__"+subject)
			if strings.Contains(subject, "__") && allows(ofServer) && !named {
				t.Errorf("%q became %v, which allows the tool %q", rule, policy.Allow, subject)
			}
		}
	})
}
