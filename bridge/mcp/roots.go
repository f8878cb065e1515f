package mcp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/bridge/internal/workspace"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/internal/fileuri"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const rootsTimeout = 3 * time.Second

// roots is what the tools may reach: the folders of --root, or else the client's, or else the current one.
type roots struct {
	fixed   bool
	offered atomic.Bool // the client can list its roots
	stale   atomic.Bool

	mu    sync.Mutex
	scope *scope
}

// scope is the workspace of the roots, with its rules and the tools that work there.
type scope struct {
	ws      *tool.Workspace
	policy  permissions.Policy
	project *settings.Project
	tools   func() []*tool.Tool
}

func (s *server) fixRoots(given []string) (err error) {
	s.roots.fixed = len(given) > 0
	if s.roots.fixed {
		s.roots.scope, err = s.newScope(given)
	}
	return err
}

// newScope takes the user's rules that ask or deny, and none that allows but those of the flags.
func (s *server) newScope(dirs []string) (*scope, error) {
	project, err := s.settings.For(dirs[0], dirs[1:]...)
	if err != nil {
		return nil, err
	}
	folders := s.settings.Folders(dirs...)
	folders.Library = nil
	ws, policy, err := workspace.New(project, folders, s.settings.Secrets, s.environ)
	if err != nil {
		return nil, err
	}
	policy.Mode = permissions.ModeAsk
	policy.Unattended = true
	policy.Allow = s.grants()
	ws.Resources = &s.resources
	ws.Seen = s.seen.hash
	ws.Shown = s.seen.shown
	return &scope{ws, policy, project, sync.OnceValue(func() []*tool.Tool { return s.box.Arrange(project, s.box.All) })}, nil
}

// grants are those of the flags, which the settings have checked.
func (s *server) grants() (grants []permissions.Grant) {
	for _, text := range s.settings.Allow {
		grant, _ := permissions.ParseGrant(text)
		grants = append(grants, grant)
	}
	return grants
}

// scope asks the client for its roots the first time, and again after it has said that they changed.
func (s *server) scope(ctx context.Context) (*scope, error) {
	r := &s.roots
	r.mu.Lock()
	defer r.mu.Unlock()
	stale := r.stale.Swap(false)
	if r.fixed || r.scope != nil && !stale {
		return r.scope, nil
	}
	r.scope = nil
	dirs, answered := s.clientRoots(ctx)
	if here, err := os.Getwd(); err == nil && !answered {
		dirs = []string{here}
	}
	dirs = slices.DeleteFunc(dirs, s.tooBroad)
	if len(dirs) == 0 {
		return nil, errors.New("there is no folder to serve: / and the home folder are not taken unasked; " +
			"add --root DIR to this server's arguments in the client's settings")
	}
	scope, err := s.newScope(dirs)
	if ctx.Err() == nil { // a cancelled call may have cut the client's answer short
		r.scope = scope
	}
	return scope, err
}

// tooBroad reports whether dir is no folder, or holds a whole disk or the user's whole home.
func (s *server) tooBroad(dir string) bool {
	j, err := jail.New(jail.Folders{Roots: []string{dir}})
	if err != nil {
		return true
	}
	top := j.Folders().Roots[0]
	home, exists := j.Look(s.settings.Home)
	return filepath.Dir(top) == top || filepath.IsAbs(s.settings.Home) && exists && home.Zone != permissions.Outside
}

func (s *server) clientRoots(ctx context.Context) (dirs []string, answered bool) {
	if !s.roots.offered.Load() {
		return nil, false
	}
	ctx, cancel := awake.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	var listed struct{ Roots []struct{ URI string } }
	if err := s.conn.Call("roots/list", struct{}{}).Wait(ctx, &listed); err != nil {
		s.log.Warn("the client did not list its roots", "error", err)
	}
	for _, root := range listed.Roots {
		if path, _, ok := fileuri.Parse(root.URI); ok {
			dirs = append(dirs, path)
		}
	}
	return dirs, len(listed.Roots) > 0
}
