package permissions

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// caseRule says how a glob is compared with a path. Some file systems ignore case, so each kind of rule takes the
// safe side: one that asks or denies ignores case too, and a grant does not.
type caseRule bool

const (
	ignoreCase caseRule = true
	exactCase  caseRule = false
)

// Following returns the policy with its rules that ask or deny holding also where a link in their paths leads, since
// a call is judged by its resolved path. Grants follow no link, which a repository could point anywhere.
func (p Policy) Following(resolve func(path string) string) Policy {
	p.linked = map[Rule]string{}
	for _, r := range slices.Concat(p.Ask, p.Deny) {
		glob := r.glob(p)
		// With one more name, a glob that has no wildcard is all start.
		start, rest := doublestar.SplitPattern(glob + "/*")
		if glob == "" || !filepath.IsAbs(start) {
			continue
		}
		if resolved := filepath.ToSlash(resolve(filepath.FromSlash(start))); resolved != start {
			p.linked[r] = path.Join(EscapeGlob(resolved), strings.TrimSuffix(rest, "*"))
		}
	}
	return p
}

// restrictsPath reports whether the rule, as one that asks or denies, matches a path or a folder above it.
func (r Rule) restrictsPath(p Policy, name string) bool {
	return matchGlob(r.glob(p), name, ignoreCase) || matchGlob(p.linked[r], name, ignoreCase)
}

// matchesPath is restrictsPath for a grant.
func (g Grant) matchesPath(p Policy, name string) bool {
	return matchGlob(g.rule().glob(p), name, exactCase)
}

// glob is the rule's pattern as an absolute glob, or "" if it is not one of paths.
func (r Rule) glob(p Policy) string {
	glob := strings.TrimSuffix(SlashGlob(r.pattern), "/")
	if glob == "" || r.tool == commandTool || strings.HasPrefix(glob, hostPrefix) || r.hasTextPattern() {
		return ""
	}
	return absoluteGlob(glob, cmp.Or(r.base, p.Root), p.Home)
}

func matchGlob(glob, name string, compare caseRule) bool {
	if glob == "" {
		return false
	}
	if onWindows { // of a share's two slashes, absoluteGlob leaves one
		name = path.Clean(filepath.ToSlash(name))
	}
	if compare == ignoreCase {
		glob = FoldName(glob)
	}
	return slices.ContainsFunc(spellings(filepath.ToSlash(name), compare), func(name string) bool {
		if compare == ignoreCase {
			name = FoldName(name)
		}
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// absoluteGlob starts a glob at home or at base. One with no slash is for a name at any depth below base.
func absoluteGlob(glob, base, home string) string {
	below := func(dir, glob string) string { return path.Join(EscapeGlob(filepath.ToSlash(dir)), glob) }
	switch rest, inHome := strings.CutPrefix(glob, "~/"); {
	case inHome:
		return below(home, rest)
	case !strings.Contains(glob, "/") && glob != ".":
		return below(base, "**/"+glob)
	case onWindows && path.IsAbs(glob): // on any drive
		return "{?:,}" + path.Clean(glob)
	case path.IsAbs(glob) || filepath.IsAbs(glob):
		return path.Clean(glob)
	}
	return below(base, glob)
}

// EscapeGlob makes a pattern that matches just this path.
func EscapeGlob(name string) string {
	var out strings.Builder
	for _, r := range name {
		if strings.ContainsRune(`\*?[]{}`, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
