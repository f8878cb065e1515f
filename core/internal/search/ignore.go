package search

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxIgnoreFile is the size in bytes past which an ignore file is not read.
const maxIgnoreFile = 1 << 20

// rules is one ignore file, over those that it takes precedence over.
type rules struct {
	outer    *rules
	patterns []ignorePattern
	// A name from the start of the walk becomes one from the file's folder by
	// losing strip and gaining lead.
	strip, lead string
}

type ignorePattern struct {
	glob     string
	literal  bool
	suffix   string // all that matters of a pattern like "*.o"
	anchored bool   // it matches the path, not the name alone
	dirOnly  bool
	negated  bool
}

func (r *rules) with(content, strip, lead string) *rules {
	var patterns []ignorePattern
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		if p, ok := parseIgnore(line); ok {
			patterns = append(patterns, p)
		}
	}
	if patterns == nil {
		return r
	}
	slices.Reverse(patterns) // the last that matches decides
	return &rules{r, patterns, strip, lead}
}

func (r *rules) ignore(name, base string, isDir bool) bool {
	for ; r != nil; r = r.outer {
		path := r.lead + name[len(r.strip):]
		for _, p := range r.patterns {
			if (isDir || !p.dirOnly) && p.matches(path, base) {
				return !p.negated
			}
		}
	}
	return false
}

func (p ignorePattern) matches(path, base string) bool {
	if !p.anchored {
		path = base
	}
	switch {
	case p.literal:
		return path == p.glob
	case p.suffix != "":
		return strings.HasSuffix(path, p.suffix)
	}
	return doublestar.MatchUnvalidated(p.glob, path)
}

func parseIgnore(line string) (p ignorePattern, ok bool) {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	trimmed := strings.TrimRight(line, " ")
	if escapes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); escapes%2 == 1 && trimmed != line {
		trimmed += " "
	}
	if strings.HasPrefix(trimmed, "#") {
		return p, false
	}
	trimmed, p.negated = strings.CutPrefix(trimmed, "!")
	trimmed, p.dirOnly = strings.CutSuffix(trimmed, "/")
	p.anchored = strings.Contains(trimmed, "/")
	trimmed = strings.TrimPrefix(trimmed, "/")
	if p.literal, p.glob = isLiteral(trimmed), trimmed; p.literal {
		return p, trimmed != ""
	}
	if rest, ok := strings.CutPrefix(trimmed, "*"); ok && !p.anchored && isLiteral(rest) {
		p.suffix = rest
	}
	p.glob = toDoublestar(trimmed)
	return p, strings.Count(p.glob, "*") <= maxWild && doublestar.ValidatePattern(p.glob)
}

// toDoublestar rewrites where git's globs differ: they have named classes and no
// braces, any run of stars that is no whole element is one star, and a trailing
// "/**" does not match the folder itself.
func toDoublestar(glob string) string {
	glob = strings.NewReplacer(
		`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`, `\[`, `\[`, "[]", `[\]`, "[!]", `[!\]`, "[^]", `[^\]`,
		"[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:alnum:]", "a-zA-Z0-9", "[:upper:]", "A-Z", "[:lower:]", "a-z",
		"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t", "[:blank:]", " \t",
	).Replace(glob)
	elements := strings.Split(glob, "/")
	for i, element := range elements {
		if len(element) > 1 && strings.Trim(element, "*") == "" {
			elements[i] = "**"
			continue
		}
		for strings.Contains(elements[i], "**") && !strings.Contains(element, `\*`) {
			elements[i] = strings.ReplaceAll(elements[i], "**", "*")
		}
	}
	if elements[len(elements)-1] == "**" {
		elements = append(elements, "*")
	}
	return strings.Join(elements, "/")
}

func readIgnoreFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFile {
		return ""
	}
	content, _ := os.ReadFile(path) // git, too, goes on without a file that it cannot read
	return string(content)
}

// rulesAbove gathers what applies in start from its repository and the folders
// above it. A folder that is itself ignored was asked for by name, so none applies.
func rulesAbove(start, home string) *rules {
	top := start
	for {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			break
		} else if filepath.Dir(top) == top {
			return nil
		}
		top = filepath.Dir(top)
	}
	lead := filepath.ToSlash(strings.TrimLeft(start[len(top):]+"/", `/\`))
	fromTop, fromStart := repositoryRules(top, "", "", home), repositoryRules(top, "", lead, home)
	for prefix := ""; prefix != lead; {
		content := readIgnoreFile(filepath.Join(top, prefix, ".gitignore"))
		fromTop, fromStart = fromTop.with(content, prefix, ""), fromStart.with(content, "", lead[len(prefix):])
		base, _, _ := strings.Cut(lead[len(prefix):], "/")
		if fromTop.ignore(prefix+base, base, true) {
			return nil
		}
		prefix += base + "/"
	}
	return fromStart
}

// repositoryRules are the user's own excludes and then the repository's.
func repositoryRules(top, strip, lead, home string) *rules {
	git := filepath.Join(top, ".git")
	follow := func(from, to string) string {
		if to = strings.TrimSpace(to); filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(from, to)
	}
	if to, ok := strings.CutPrefix(readIgnoreFile(git), "gitdir:"); ok { // a worktree or a submodule
		git = follow(top, to)
		git = follow(git, readIgnoreFile(filepath.Join(git, "commondir")))
	}
	global := filepath.Join(home, ".config", "git", "ignore")
	setting := regexp.MustCompile(`(?im)^\s*excludesfile\s*=\s*"?([^"\r\n;#]+)`)
	for _, config := range []string{filepath.Join(home, ".config", "git", "config"), filepath.Join(home, ".gitconfig"), filepath.Join(git, "config")} {
		if m := setting.FindStringSubmatch(readIgnoreFile(config)); m != nil {
			if global = follow(top, m[1]); strings.HasPrefix(m[1], "~/") {
				global = follow(home, m[1][2:])
			}
		}
	}
	return (*rules)(nil).with(readIgnoreFile(global), strip, lead).with(readIgnoreFile(filepath.Join(git, "info", "exclude")), strip, lead)
}
