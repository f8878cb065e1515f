package child

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows/registry"
)

const (
	// lineFlag stands where a POSIX shell has -c. No shell ever sees it: passLine replaces it.
	lineFlag = "--tenon-line"
	// maxLine is in UTF-16 units. Windows takes 32,767 in a command line or in a variable, and we add a few hundred.
	maxLine = 30_000
)

var errLongLine = errors.New("on Windows a command may have 30,000 characters at most; write a script and run that")

// Shell is the argv that runs a line of shell: in the bash of Git for Windows, or else in PowerShell.
// As with sh -c, a name for the script and then its arguments may be appended.
func Shell(line string, env []string) []string {
	shell := gitBash(env)
	if shell == "" {
		shell = powerShell(env)
	}
	return []string{shell, lineFlag, line}
}

// gitBash never looks for bash itself on the PATH. The one there is mostly WSL's, which runs in another system.
// Git's bin\bash.exe puts its Unix tools on the PATH, and then starts the real one.
func gitBash(env []string) string {
	for _, folder := range gitFolders(env) {
		bash := filepath.Join(folder, "bin", "bash.exe")
		isGitForWindows := isFile(filepath.Join(folder, "cmd", "git.exe")) // Cygwin's bash spells paths otherwise
		if filepath.IsAbs(folder) && isGitForWindows && isFile(bash) {
			return bash
		}
	}
	return ""
}

// gitFolders lists where Git may be installed, beginning with the one whose git is on the PATH.
func gitFolders(env []string) (folders []string) {
	if git, err := LookPath("git", "", env); err == nil {
		above := filepath.Dir(filepath.Dir(git)) // from cmd or bin, or from mingw64\bin
		folders = append(folders, above, filepath.Dir(above))
	}
	return append(folders,
		Getenv(env, "GIT_INSTALL_ROOT"), // which Scoop sets
		registeredGit(registry.CURRENT_USER),
		registeredGit(registry.LOCAL_MACHINE),
		filepath.Join(Getenv(env, "ProgramFiles"), "Git"),
	)
}

// registeredGit is the folder that Git's installer has recorded, or "".
func registeredGit(hive registry.Key) string {
	key, err := registry.OpenKey(hive, `SOFTWARE\GitForWindows`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	folder, _, _ := key.GetStringValue("InstallPath")
	return folder
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// powerShell prefers version 7 to the 5.1 that comes with Windows.
func powerShell(env []string) string {
	if pwsh, err := LookPath("pwsh.exe", "", env); err == nil {
		return pwsh
	}
	return filepath.Join(os.Getenv("SystemRoot"), `System32\WindowsPowerShell\v1.0\powershell.exe`)
}

// passLine rewrites a command that was made by Shell, so that its line and its arguments arrive as they are.
func passLine(cmd *exec.Cmd) error {
	if len(cmd.Args) < 3 || cmd.Args[1] != lineFlag {
		return nil
	}
	shell, line := cmd.Args[0], cmd.Args[2]
	args := cmd.Args[min(4, len(cmd.Args)):]
	if len(utf16.Encode([]rune(line+strings.Join(args, `"" `)))) > maxLine {
		return errLongLine
	}
	if isPowerShell(shell) {
		cmd.Args = []string{shell, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", powerShellScript(line, args)}
		return nil
	}
	// This bash splits its command line by rules of its own, which halve backslashes and cut a long argument short.
	cmd.Args = []string{shell, "-c", `export -n TENON_LINE; eval "$TENON_LINE"`}
	cmd.Env = append(cmd.Env, "TENON_LINE="+bashScript(line, args))
	return nil
}

func bashScript(line string, args []string) string {
	if len(args) == 0 {
		return line
	}
	script := "set --"
	for _, arg := range args {
		script += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return script + "; " + line
}

// powerShellQuotes doubles each of the characters that PowerShell takes for a single quote.
var powerShellQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

// powerShellScript makes a line behave as in a POSIX shell: its text is UTF-8, and its exit code is that of its
// last command, where PowerShell would give only 0 or 1. Without Out-Default, the exit would cut off a table.
func powerShellScript(line string, args []string) string {
	quoted := ""
	for _, arg := range args {
		quoted += " '" + powerShellQuotes.Replace(arg) + "'"
	}
	return strings.Join([]string{
		"$ProgressPreference = 'SilentlyContinue'",
		"$OutputEncoding = [Console]::InputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)",
		"$tenonSucceeded = $true",
		". {",
		line,
		"", // in case the line ends with a backtick
		"$tenonSucceeded = $?",
		"}" + quoted + " | Out-Default",
		"if ($tenonSucceeded) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }",
	}, "\n")
}
