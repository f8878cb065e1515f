package shell

import (
	"path"
	"runtime"
	"slices"
	"strings"
)

// This file has what differs in the bash of Git for Windows. The spellings of paths are left to Look.

const onWindows = runtime.GOOS == "windows"

// harmlessToExport is harmless for a variable that programs get. On Windows they read its name in any case.
func harmlessToExport(name string) bool {
	if onWindows {
		name = strings.ToUpper(name)
	}
	return harmless(name)
}

// foreignShells run text that is no bash.
const foreignShells = "cmd powershell pwsh wsl start"

// reachesForeignShell reports whether a program that was named so hands its words to a shell of another syntax.
// A batch file does: cmd.exe reads its arguments again, whatever quotes they had.
func (r *run) reachesForeignShell(given string) bool {
	if !onWindows {
		return false
	}
	isBatchFile := among(strings.ToLower(path.Ext(given)), ".bat .cmd")
	actsInCmd := func(w word) bool { return !w.known() || strings.ContainsAny(w.text, "&|<>^%!\"\n") }
	return among(path.Base(r.name), foreignShells) || isBatchFile && slices.ContainsFunc(r.words, actsInCmd)
}
