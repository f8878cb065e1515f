package search

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/bom"
)

// maxIncludes bounds the files that one file of settings leads to, as they may form a loop.
const maxIncludes = 16

// gitConfig is the settings of git that bear on what it ignores.
type gitConfig struct {
	excludesFile string
	ignoreCase   bool

	// needsGit says that the excludes file may depend on what only git works out, such as a condition.
	needsGit bool
	included int // how many files have been included
}

// read lays a file over the settings so far. It follows [include], and leaves [includeIf] to git.
func (c *gitConfig) read(path string, locate func(from, name string) string) {
	section := ""
	for line := range strings.Lines(bom.Trim(readGitFile(path))) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		key, value, hasValue := strings.Cut(line, "=")
		value = unquote(value)
		name := lower(section + "." + unquote(key))
		if strings.HasPrefix(name, "includeif") || name == "extensions.worktreeconfig" {
			c.needsGit = true
		}
		switch name {
		case "core.excludesfile":
			c.excludesFile = value
			c.needsGit = c.needsGit || strings.HasPrefix(value, ":(optional)")
		case "core.ignorecase":
			c.ignoreCase = !hasValue || slices.Contains([]string{"true", "yes", "on", "1"}, lower(value))
		case "include.path":
			c.included++
			if c.included <= maxIncludes {
				c.read(locate(filepath.Dir(path), value), locate)
			}
		}
	}
}

// unquote takes the quotes, the escapes and any comment off a value.
func unquote(s string) string {
	var out []byte
	quoted := false
	for i := 0; i < len(s) && (quoted || s[i] != '#' && s[i] != ';'); i++ {
		switch {
		case s[i] == '"':
			quoted = !quoted
		case s[i] == '\\' && i+1 < len(s):
			i++
			fallthrough
		default:
			out = append(out, s[i])
		}
	}
	return strings.TrimSpace(string(out))
}
