package jail

import (
	"path/filepath"

	"github.com/tenon/tenon/permissions"
)

// misspelled is the error for a name that tenon does not open, though another program would.
type misspelled struct {
	problem string
	file    string // what that program would open, if it is known
}

func (e *misspelled) Error() string { return e.problem }

// lookMisspelled is Look for such a name.
func (j *Jail) lookMisspelled(name string, odd *misspelled) (path permissions.Path, exists bool) {
	if odd.file != "" {
		return j.Look(odd.file)
	}
	// It could be anything, so only its name can make it worse than outside. That is tried on a path of this machine.
	namesake := filepath.Join(j.folders.Roots[0], name)
	path = permissions.Path{Name: name, Zone: permissions.Outside, Startup: isStartup(namesake)}
	if j.IsSecret(namesake) {
		path.Zone = permissions.Secret
	}
	return path, true
}
