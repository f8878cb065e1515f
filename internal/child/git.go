package child

import (
	"regexp"
	"slices"
)

var redirectsGit = regexp.MustCompile(`(?i)^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|PREFIX|` +
	`NAMESPACE|\w*OBJECT_DIRECTOR\w+|\w+_PATHSPECS|(GRAFT|SHALLOW)_FILE)=`)

// GitEnv is a copy of env without the variables that point git at another repository, or change what a path means.
// They are set if a git hook has started tenon.
func GitEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), redirectsGit.MatchString)
}
