package child

import (
	"path/filepath"
	"runtime"
)

// UsesPowerShell reports whether Shell gives PowerShell, whose syntax is not that of the others.
func UsesPowerShell(env []string) bool {
	return runtime.GOOS == "windows" && isPowerShell(Shell("", env)[0])
}

func isPowerShell(shell string) bool {
	name := filepath.Base(shell)
	return name == "pwsh.exe" || name == "powershell.exe"
}

// DescribeShell names the shell that Shell gives, with what a model needs to know to write for it.
func DescribeShell(env []string) string {
	switch name := filepath.Base(Shell("", env)[0]); name {
	case "bash.exe":
		return "Git Bash (write paths as C:/a/b, and /dev/null for NUL)"
	case "pwsh.exe":
		return "PowerShell 7"
	case "powershell.exe":
		return "Windows PowerShell 5.1 (it has no && or ||)"
	default:
		return name
	}
}
