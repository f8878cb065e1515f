package permissions

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	commandTool  = "run_command" // whose patterns are prefixes of commands
	githubTool   = "gh"
	hostPrefix   = "host:"
	likePrefix   = "like:"  // before a command with stars in it
	exactPrefix  = "exact:" // before all the words of a command
	startPrefix  = "start:" // before its first words
	namePrefix   = "name:"
	maxRuleBytes = 4096
	maxWildcards = 16 // stars and braces in a rule, each of which multiplies the work of a match
)

// Rule picks out calls. It is written RISK:TOOL or RISK:TOOL(PATTERN), where TOOL
// may hold stars, and PATTERN is the first words of a command for run_command,
// host:NAME for a host, and otherwise a glob of paths. As a rule that asks or
// denies, it matches calls of its risk or worse, and may also have the pattern
// like:TEXT for a whole command, or name:TEXT for a skill or a type of sub-agent.
// A star in TEXT stands for anything. After exact: the words of a command are all that it may have.
// To allow a command, exact: and start: also need it to be run directly.
type Rule struct {
	risk    Risk
	tool    string
	pattern string
	base    string // where a relative glob starts, if not at the workspace
}

// In returns the rule with its relative paths starting at dir, whose links are resolved.
func (r Rule) In(dir string) Rule {
	r.base = dir
	return r
}

// ParseRule reads a rule that asks or denies.
func ParseRule(text string) (Rule, error) {
	r, ok := splitRule(text)
	switch {
	case !ok:
		return Rule{}, ruleError(text,
			"write it as RISK:TOOL or RISK:TOOL(PATTERN), with the risk read or write, such as write:edit_file")
	case len(text) > maxRuleBytes || strings.Count(text, "*")+strings.Count(text, "{") > maxWildcards:
		problem := fmt.Sprintf("it is over the limit of %d bytes or %d wildcards; split it", maxRuleBytes, maxWildcards)
		return Rule{}, ruleError(text, problem)
	case r.hasTextPattern(): // any text is a valid one
		return r, nil
	case r.tool == commandTool && (r.pattern == exactPrefix || r.pattern == startPrefix):
		return Rule{}, ruleError(text, r.pattern+" has no command after it; add its words")
	case r.tool == commandTool && strings.HasSuffix(r.pattern, "*"):
		return Rule{}, ruleError(text,
			"a command's pattern is its first words, which match whatever follows; drop the star")
	case r.tool != commandTool && !doublestar.ValidatePattern(SlashGlob(r.pattern)):
		return Rule{}, ruleError(text, "its glob is broken; close each [ and {")
	}
	return r, nil
}

// splitRule takes a rule apart, and reports whether it has the form of one.
func splitRule(text string) (Rule, bool) {
	risk, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	tool, pattern, hasPattern := strings.Cut(rest, "(")
	pattern, closed := strings.CutSuffix(pattern, ")")
	r := Rule{risk: Risk(risk), tool: tool, pattern: strings.TrimSpace(pattern)}

	_, globErr := path.Match(tool, "")
	validRisk := r.risk == Read || r.risk == Write || r.risk == Destructive
	validTool := tool != "" && !strings.ContainsAny(tool, " \t:") && globErr == nil
	validPattern := !hasPattern || closed && r.pattern != ""
	return r, validRisk && validTool && validPattern
}

func ruleError(text, problem string) error { return fmt.Errorf("rule %.200q: %s", text, problem) }

func (r Rule) String() string {
	if r.pattern == "" {
		return string(r.risk) + ":" + r.tool
	}
	return string(r.risk) + ":" + r.tool + "(" + r.pattern + ")"
}

func (r Rule) matchesTool(tool string) bool {
	matched, _ := path.Match(r.tool, tool) // ParseRule has checked the pattern
	return matched
}

// matchesHost takes "host:*.example.com" for every host below that domain, but not for the domain itself.
func (r Rule) matchesHost(host string) bool {
	want, isHostRule := strings.CutPrefix(strings.ToLower(r.pattern), hostPrefix)
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if !isHostRule || host == "" {
		return false
	}
	return host == want || strings.HasPrefix(want, "*.") && strings.HasSuffix(host, want[1:])
}

// hasTextPattern reports whether the pattern is text with stars, and so no glob of paths.
func (r Rule) hasTextPattern() bool {
	return strings.HasPrefix(r.pattern, likePrefix) || strings.HasPrefix(r.pattern, namePrefix)
}

// matchesLike tries a like: pattern on the command as it was written, and on each program that it runs, both
// with and without the folder of that program, and with its name in lower case.
func (r Rule) matchesLike(a Action) bool {
	pattern := strings.TrimPrefix(r.pattern, likePrefix)
	program, _, _ := strings.Cut(pattern, " ")
	respelled := ProgramName(program) + pattern[len(program):]
	texts := []string{strings.Join(strings.Fields(a.Command), " ")}
	for _, part := range a.Parts {
		if len(part.Words) > 0 {
			name := path.Base(part.Words[0])
			for _, program := range []string{part.Words[0], name, FoldName(name)} {
				texts = append(texts, strings.Join(append([]string{program}, part.Words[1:]...), " "))
			}
		}
	}
	matches := func(text string) bool { return matchStars(pattern, text) || matchStars(respelled, text) }
	return slices.ContainsFunc(texts, matches)
}

// matchStars matches text against a pattern in which only the star is special.
// A last word that is a star may also stand for no word at all.
func matchStars(pattern, text string) bool {
	if shorter, ok := strings.CutSuffix(pattern, " *"); ok && matchStars(shorter, text) {
		return true
	}
	pieces := strings.Split(pattern, "*")
	if len(pieces) == 1 {
		return text == pattern
	}
	rest, ok := strings.CutPrefix(text, pieces[0])
	if !ok {
		return false
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		_, rest, ok = strings.Cut(rest, piece)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, pieces[len(pieces)-1])
}

// restricts reports whether the rule, as one that asks or denies, matches any of the action.
func (r Rule) restricts(p Policy, a Action) bool {
	riskyEnough := func(risk Risk) bool { return risk.level() >= r.risk.level() }
	restrictsAs := func(path Path) bool { return path.As != "" && r.restricts(p, a.asTool(path)) }
	switch {
	case slices.ContainsFunc(a.Paths, restrictsAs):
		return true
	case r.risk == Read && r.pattern == "" && r.matchesTool(githubTool) && a.ReadsGitHub():
		return true // the command does what that tool does
	case !r.matchesTool(a.Tool) || !riskyEnough(a.risk()):
		return false
	case r.pattern == "" || r.matchesHost(a.Host):
		return true
	case strings.HasPrefix(r.pattern, likePrefix):
		return a.Command != "" && r.matchesLike(a)
	case strings.HasPrefix(r.pattern, namePrefix):
		return a.Name != "" && matchStars(strings.ToLower(r.pattern[len(namePrefix):]), strings.ToLower(a.Name))
	case r.tool == commandTool:
		want, form := r.words()
		return slices.ContainsFunc(a.Parts, func(part Part) bool {
			return hasWords(part.Words, want) && (form != exactPrefix || len(part.Words) == len(want))
		})
	}
	return slices.ContainsFunc(a.Paths, func(path Path) bool {
		return riskyEnough(a.riskTo(path)) && r.restrictsPath(p, path.Name)
	})
}

// words are those of a command's pattern. Form is the prefix before them, if any.
func (r Rule) words() (words []string, form string) {
	for _, prefix := range []string{exactPrefix, startPrefix} {
		if strings.HasPrefix(r.pattern, prefix) {
			form = prefix
		}
	}
	words = strings.Fields(strings.TrimPrefix(r.pattern, form))
	if len(words) > 0 {
		words[0] = ProgramName(words[0])
	}
	return words, form
}

// hasWords matches a program, in whichever folder and case, that has the wanted arguments among its own in any order.
// That is looser than a grant's prefix, so that moving an option does not get a command past a rule that denies.
func hasWords(words, want []string) bool {
	if len(words) == 0 || FoldName(path.Base(words[0])) != FoldName(path.Base(want[0])) {
		return false
	}
	for _, argument := range want[1:] {
		if !slices.Contains(words[1:], argument) {
			return false
		}
	}
	return true
}
