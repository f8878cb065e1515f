// Package settings reads flags, the environment and settings files, and says what holds in a workspace.
// A flag comes before the environment, which comes before a file, which comes before the default.
//
// It starts nothing, writes nothing but that a project has moved, and imports no loop and no model client.
// Start with file.go.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"github.com/tenon/tenon/bridge/internal/choices"
	"github.com/tenon/tenon/bridge/internal/credentials"
	"github.com/tenon/tenon/bridge/internal/foreign"
	"github.com/tenon/tenon/bridge/internal/project"
	"github.com/tenon/tenon/permissions/secret"
)

// Settings is what holds in every workspace; For gives the rest. It is safe for concurrent use.
type Settings struct {
	Flags // with the environment's System and Log where they have none

	Home      string
	ConfigDir string
	DataDir   string
	Secrets   *secret.Masker
	NoColor   bool // the environment asks for none

	envModel string
	envGate  *bool
	user     file
	content  []byte // of the user's file

	// For is asked at every step, and for every connection of a command.
	registry *project.Cache
	foreign  *foreign.Cache
}

// Load reads the environment and the user's file under the flags.
func Load(flags Flags) (*Settings, error) {
	s, broken, err := Salvage(flags)
	if err := cmp.Or(err, broken); err != nil {
		return nil, err
	}
	return s, nil
}

// Salvage is Load, but takes a broken file for an empty one. The rules and the addresses
// in that file are then missing, so such settings must run no turn and reach no server.
func Salvage(flags Flags) (s *Settings, broken, err error) {
	if err := flags.Check(); err != nil {
		return nil, nil, err
	}
	s = &Settings{Flags: flags, Secrets: &secret.Masker{}, registry: &project.Cache{}, foreign: &foreign.Cache{}}
	if err := s.findFolders(); err != nil {
		return nil, nil, err
	}
	if err := s.readEnv(); err != nil {
		return nil, nil, err
	}
	s.user, s.content, broken = readFile(s.UserFile())
	s.learnSecrets()
	return s, broken, nil
}

func (s *Settings) readEnv() error {
	s.envModel = os.Getenv("TENON_MODEL")
	s.System = cmp.Or(s.System, os.Getenv("TENON_SYSTEM_PROMPT"))
	s.Log = cmp.Or(s.Log, os.Getenv("TENON_LOG"))
	s.NoColor = os.Getenv("NO_COLOR") != ""
	switch gate := os.Getenv("TENON_ENTROPY_GATE"); {
	case s.Calibrating, gate == "on":
		s.envGate = new(true)
	case gate == "off":
		s.envGate = new(false)
	case gate != "":
		return fmt.Errorf("TENON_ENTROPY_GATE is %.40q; set it to on or off, or unset it", gate)
	}
	return nil
}

// DumbTerminal reports whether the environment says that the terminal can only print lines.
func DumbTerminal() bool { return os.Getenv("TERM") == "dumb" }

// fromEnv is the variables that a file has keys for.
func (s *Settings) fromEnv() file { return file{Model: nameOrNil(s.envModel), EntropyGate: s.envGate} }

// UserFile is the user's own settings.
func (s *Settings) UserFile() string { return filepath.Join(s.ConfigDir, "config.toml") }

// Credentials is where the user's login is stored.
func (s *Settings) Credentials() credentials.Store { return credentials.Store{Dir: s.ConfigDir} }

// Choices is where the user's grants, trust and picks are stored.
func (s *Settings) Choices() choices.Store {
	return choices.Store{Dir: filepath.Join(s.DataDir, "projects"), Projects: s.Projects()}
}

// Projects knows which project a folder belongs to.
func (s *Settings) Projects() project.Registry {
	r := project.Registry{
		File: filepath.Join(s.DataDir, "projects", "checkouts.jsonl"), NotesDir: s.MemoryDir(), Home: s.Home,
		Cache: s.registry,
	}
	if dir, err := os.Getwd(); err == nil {
		r.Near = append(r.Near, dir)
	}
	if s.Root != "" {
		r.Near = append(r.Near, s.Root)
	}
	return r
}

// MemoryDir is where notes are stored.
func (s *Settings) MemoryDir() string { return filepath.Join(s.DataDir, "memory") }

func (s *Settings) findFolders() (err error) {
	s.Home, err = os.UserHomeDir()
	if err != nil { // an editor started from a desktop may give no HOME
		if u, err := user.Current(); err == nil {
			s.Home = u.HomeDir
		}
	}
	if dir := os.Getenv("TENON_HOME"); dir != "" {
		s.DataDir, err = filepath.Abs(dir)
		s.ConfigDir = s.DataDir
		return err
	}
	folder := func(variable string, usual ...string) string {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "tenon")
		}
		return filepath.Join(s.Home, filepath.Join(usual...), "tenon")
	}
	s.ConfigDir = folder("XDG_CONFIG_HOME", ".config")
	s.DataDir = folder("XDG_DATA_HOME", ".local", "share")
	if !filepath.IsAbs(s.ConfigDir) || !filepath.IsAbs(s.DataDir) {
		return errors.New("there is no home folder to keep sessions in; set TENON_HOME")
	}
	return nil
}
