// Package settings is the only reader of flags, settings files and the
// environment. A flag comes before the environment, which comes before a file,
// which comes before the default.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/secret"
)

// Flags is what the command line says.
type Flags struct {
	Model, Mode, System, Log string
	Allow                    []string
	MaxSteps                 int
	Verbose                  bool
}

// AddLogging declares the flags that every command has.
func (f *Flags) AddLogging(set *pflag.FlagSet) {
	set.StringVar(&f.Log, "log", "", "append the log to this `FILE`, not to stderr")
	set.BoolVar(&f.Verbose, "verbose", false, "log what tenon does, not only what goes wrong")
}

// AddAgent declares the flags of the commands that run turns.
func (f *Flags) AddAgent(set *pflag.FlagSet) {
	f.AddLogging(set)
	set.StringVar(&f.Model, "model", "", "the model, as `PROVIDER/NAME`, or offline")
	set.StringVar(&f.Mode, "mode", "", "the `MODE`: plan, ask, auto-edit or auto")
	set.StringVar(&f.System, "system", "", "the system `PROMPT` of new sessions")
	set.StringArrayVar(&f.Allow, "allow", nil, "let a tool run unasked, as `RISK:TOOL` (repeatable)")
	set.IntVar(&f.MaxSteps, "max-steps", 0, "stop a turn after `N` steps (default 200)")
}

// Settings is the outcome. It is safe for concurrent use.
type Settings struct {
	Flags
	Given Flags // the flags alone

	Home      string
	ConfigDir string
	DataDir   string
	Effort    string
	Rules     []permissions.Rule
	Models    map[string]ModelFacts
	Servers   map[string]MCPServer
	Secrets   *secret.Masker
	// Environ is the environment for child processes. The first call may start the login shell.
	Environ func() []string
}

// Load reads the environment and the user's file under the flags.
func Load(flags Flags) (*Settings, error) {
	s := &Settings{Flags: flags, Given: flags, Secrets: &secret.Masker{}}
	if err := s.findFolders(); err != nil {
		return nil, err
	}
	file, err := readFile(filepath.Join(s.ConfigDir, "config.toml"))
	if err != nil {
		return nil, err
	}
	s.Model = cmp.Or(flags.Model, os.Getenv("TENON_MODEL"), file.Model)
	s.Mode = cmp.Or(flags.Mode, file.Mode, string(permissions.ModeAsk))
	s.System = cmp.Or(flags.System, os.Getenv("TENON_SYSTEM_PROMPT"))
	s.Log = cmp.Or(flags.Log, os.Getenv("TENON_LOG"))
	s.MaxSteps, s.Effort = cmp.Or(flags.MaxSteps, file.MaxSteps), file.Effort
	s.Models, s.Servers = file.Models, file.Servers
	if _, err := permissions.ParseMode(s.Mode); err != nil {
		return nil, err
	}
	if s.MaxSteps < 0 {
		return nil, fmt.Errorf("the step limit is %d; it must be 1 or more", s.MaxSteps)
	}
	for _, text := range slices.Concat(flags.Allow, file.Allow) {
		rule, err := permissions.ParseRule(text)
		if err != nil {
			return nil, err
		}
		s.Rules = append(s.Rules, rule)
	}
	s.learnSecrets()
	s.Environ = sync.OnceValue(s.childEnviron)
	return s, nil
}

func (s *Settings) findFolders() (err error) {
	if s.Home, err = os.UserHomeDir(); err != nil { // an editor started from a desktop may give no HOME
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
	s.ConfigDir, s.DataDir = folder("XDG_CONFIG_HOME", ".config"), folder("XDG_DATA_HOME", ".local", "share")
	if !filepath.IsAbs(s.ConfigDir) || !filepath.IsAbs(s.DataDir) {
		return errors.New("there is no home folder to keep sessions in; set TENON_HOME")
	}
	return nil
}

// Folders is the jail's view of this machine, with no roots yet.
func (s *Settings) Folders() jail.Folders {
	private := []string{s.loginFile(), filepath.Join(s.ConfigDir, "config.toml")}
	for _, name := range []string{"sessions", "projects"} {
		private = append(private, filepath.Join(s.DataDir, name))
	}
	return jail.Folders{Home: s.Home, Private: private}
}
