package jail

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
)

// startupFiles are those whose content some program runs without being asked to.
var startupFiles = []string{
	".git", ".githooks", ".husky", ".tenon", ".mcp.json", ".pre-commit-config.yaml",
	".vscode/tasks.json", ".vscode/launch.json", ".vscode/settings.json", ".vscode/mcp.json",
	".zed", ".idea", ".claude/settings.json", ".claude/settings.local.json", ".cursor/mcp.json",
	".envrc", ".nvim.lua", ".exrc", ".dir-locals.el",
	".bashrc", ".bash_profile", ".profile", ".zshrc", ".zprofile", ".zshenv", ".gitconfig",
}

func isStartup(name string) bool {
	// Most paths have no element that begins with a dot, and need not be folded.
	return strings.Contains(name, string(filepath.Separator)+".") && containsElements(foldPath(name), startupFiles)
}

// holdsStartup reports whether a path is a folder such as .claude, of which only some files are startup files.
// Moving it, or moving another to its name, would change those without naming them.
func holdsStartup(name string) bool {
	folder := permissions.FoldName(filepath.Base(name)) + "/"
	return slices.ContainsFunc(startupFiles, func(file string) bool { return strings.HasPrefix(file, folder) })
}
