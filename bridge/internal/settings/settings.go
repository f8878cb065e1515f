// Package settings is the only reader of flags, settings files and the
// environment. A flag comes before the environment, which comes before a file,
// which comes before the default.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/permissions/secret"
)

// Flags is what the command line says.
type Flags struct {
	Model, Mode, System, Log string
	Memory                   string
	Allow                    []string
	MaxSteps                 int
	Verbose, DryRun          bool
	Calibrating              bool   // which turns the entropy gate on
	Root                     string // if set, every workspace is under it, and nothing outside a workspace can be allowed
}

// AddLogging declares the flags that every command has.
func (f *Flags) AddLogging(set *pflag.FlagSet) {
	set.StringVar(&f.Log, "log", "", "append the log to this `FILE`, not to stderr")
	set.BoolVar(&f.Verbose, "verbose", false, "log what tenon does, not only what goes wrong")
}

// AddGate declares the flags that bear on the gate's decisions.
func (f *Flags) AddGate(set *pflag.FlagSet) {
	set.StringVar(&f.Mode, "mode", "", "the `MODE`: plan, ask, auto-edit or auto")
	set.StringArrayVar(&f.Allow, "allow", nil, "let calls run unasked, as `RISK:TOOL` or RISK:TOOL(PATTERN) (repeatable)")
}

// AddAgent declares the flags of the commands that run turns.
func (f *Flags) AddAgent(set *pflag.FlagSet) {
	f.AddLogging(set)
	f.AddGate(set)
	f.AddMemory(set)
	set.StringVar(&f.Model, "model", "", "the model, as `PROVIDER/NAME`, or offline")
	set.StringVar(&f.System, "system", "", "the system `PROMPT` of new sessions")
	set.BoolVar(&f.DryRun, "dry-run", false, "only read files; show every other call with the gate's decision")
	set.IntVar(&f.MaxSteps, "max-steps", 0, "stop a turn after `N` steps (default 200)")
}

// Settings is what holds in every workspace; For gives the rest. It is safe for concurrent use.
type Settings struct {
	Flags // with the environment's System and Log where they have none

	Home      string
	ConfigDir string
	DataDir   string
	Models    map[string]ModelFacts
	Secrets   *secret.Masker
	// Environ is the environment for child processes. The first call may start the login shell.
	Environ func() []string
	// NoColor and Dumb are what the environment says of the terminal.
	NoColor, Dumb bool

	envModel string
	envGate  *bool
	user     file
	content  []byte // of the user's file
}

// Load reads the environment and the user's file under the flags.
func Load(flags Flags) (*Settings, error) {
	s, broken, err := Salvage(flags)
	if err = cmp.Or(err, broken); err != nil {
		return nil, err
	}
	return s, nil
}

// Salvage is Load, but takes a broken file for an empty one. The rules and the addresses
// in that file are then missing, so such settings must run no turn and reach no server.
func Salvage(flags Flags) (s *Settings, broken, err error) {
	s = &Settings{Flags: flags, Secrets: &secret.Masker{}, envModel: os.Getenv("TENON_MODEL")}
	if err := flags.Check(); err != nil {
		return nil, nil, err
	} else if err := s.findFolders(); err != nil {
		return nil, nil, err
	}
	switch gate := os.Getenv("TENON_ENTROPY_GATE"); {
	case flags.Calibrating, gate == "on", gate == "off":
		s.envGate = new(flags.Calibrating || gate == "on")
	case gate != "":
		return nil, nil, fmt.Errorf("TENON_ENTROPY_GATE is %.40q; set it to on or off, or unset it", gate)
	}
	s.user, s.content, broken = readFile(s.UserFile())
	s.System, s.Log = cmp.Or(flags.System, os.Getenv("TENON_SYSTEM_PROMPT")), cmp.Or(flags.Log, os.Getenv("TENON_LOG"))
	s.NoColor, s.Dumb = os.Getenv("NO_COLOR") != "", os.Getenv("TERM") == "dumb"
	s.Models, s.Environ = s.user.Models, sync.OnceValue(s.childEnviron)
	s.learnSecrets()
	return s, broken, nil
}

// fromEnv is the variables that a file has keys for.
func (s *Settings) fromEnv() file { return file{Model: nameOrNil(s.envModel), EntropyGate: s.envGate} }

// flagged is the flags that a file has keys for.
func (f *Flags) flagged() file {
	return file{Model: nameOrNil(f.Model), Mode: f.Mode, MaxSteps: f.MaxSteps, Allow: f.Allow, Notes: Notes{Name: f.Memory}}
}

// Check finds a flag whose value cannot be used.
func (f *Flags) Check() error {
	if mistakes := f.flagged().check(); len(mistakes) > 0 {
		return mistakes[0].err
	}
	return nil
}

// UserFile is the user's own settings.
func (s *Settings) UserFile() string { return filepath.Join(s.ConfigDir, "config.toml") }

// Named lists the models that the flags, the environment and the user's file name.
func (s *Settings) Named() []string {
	return slices.Concat(slices.Collect(maps.Keys(s.Models)), s.user.chain(), []string{s.Model, s.envModel})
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
