package permissions

import (
	"runtime"
	"strings"

	"github.com/tenon/tenon/permissions/internal/winpath"
)

const onWindows = runtime.GOOS == "windows"

// ProgramName is the one spelling of a command's first word by which it is judged. On Windows,
// where GIT, git and git.exe are one program, that is in lower case, with slashes, and without the extension.
func ProgramName(word string) string {
	if !onWindows {
		return word
	}
	name := strings.ToLower(strings.ReplaceAll(word, `\`, "/"))
	if !strings.Contains(name, "/") { // npm.cmd is npm, but ./build.cmd and ./build are two scripts
		name = strings.TrimSuffix(name, ".cmd")
	}
	return strings.TrimSuffix(name, ".exe")
}

// SlashGlob is a glob as it is matched. On Windows, src\*.go becomes src/*.go, and /c/src becomes C:/src.
func SlashGlob(glob string) string {
	if !onWindows {
		return glob
	}
	return winpath.Glob(glob)
}
