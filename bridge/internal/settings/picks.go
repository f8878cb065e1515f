package settings

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
)

// pick is a choice made in an editor's picker. It holds only while the settings
// still say what they said then, so whichever the user changed last wins.
type pick struct {
	Value string `json:"value"`
	Over  string `json:"over"`
}

type project struct {
	Workspace string          `json:"workspace"`
	Picks     map[string]pick `json:"picks,omitempty"`
}

func (s *Settings) projectFile(workspace string) string {
	if resolved, err := filepath.EvalSymlinks(workspace); err == nil {
		workspace = resolved
	}
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(s.DataDir, "projects", fmt.Sprintf("%x.json", sum[:12]))
}

// project reads what is remembered of a workspace. What cannot be read is forgotten.
func (s *Settings) project(workspace string) project {
	var p project
	if data, _ := readSmall(s.projectFile(workspace)); json.Unmarshal(data, &p) != nil || p.Picks == nil {
		p.Picks = map[string]pick{}
	}
	p.Workspace = workspace
	return p
}

func (s *Settings) configured(option string) (value string, byFlag bool) {
	switch option {
	case "mode":
		return s.Mode, s.Given.Mode != ""
	case "model":
		return s.Model, s.Given.Model != ""
	}
	return s.Effort, false
}

// Remember keeps the value of "mode", "model" or "effort" for a workspace's next thread.
func (s *Settings) Remember(workspace, option, value string) error {
	p := s.project(workspace)
	over, _ := s.configured(option)
	p.Picks[option] = pick{value, over}
	return writeJSON(s.projectFile(workspace), p)
}

// Picked is the value that a workspace's next thread starts with.
func (s *Settings) Picked(workspace, option string) string {
	value, byFlag := s.configured(option)
	if p, ok := s.project(workspace).Picks[option]; ok && !byFlag && p.Over == value {
		return p.Value
	}
	return value
}
