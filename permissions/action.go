// Package permissions decides what may happen. Decide is pure: it judges a
// description of an action and touches nothing. The packages below it enforce
// the decision. None of them imports any other part of tenon.
package permissions

// Risk is the worst that an action can do.
type Risk string

// The three risks.
const (
	Read        Risk = "read"
	Write       Risk = "write"
	Destructive Risk = "destructive"
)

// Zone says what kind of place a path is in.
type Zone string

// The zones. A path that fits several has the last of them.
const (
	Workspace Zone = "workspace"
	Library   Zone = "library" // outside the workspace, but free to read
	Outside   Zone = "outside"
	Startup   Zone = "startup" // a file that makes code run later, such as a git hook
	Secret    Zone = "secret"
)

// Path is a place that an action touches.
type Path struct {
	Name string `json:"name"` // absolute, with every link resolved
	Zone Zone   `json:"zone"`
}

// Action is what the gate knows of a call.
type Action struct {
	Tool    string `json:"tool"`
	Risk    Risk   `json:"risk,omitempty"`
	Paths   []Path `json:"paths,omitempty"`
	Command string `json:"command,omitempty"`
}

// editsFiles reports whether Paths is the whole of what the action changes.
func (a Action) editsFiles() bool { return a.Command == "" && len(a.Paths) > 0 }
