package settings

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/defaults"
)

// Flags is what the command line says.
type Flags struct {
	Model, Mode, System, Log string
	Memory                   string
	Allow                    []string
	MaxSteps                 int
	Verbose, DryRun          bool
	Calibrating              bool // which turns the entropy gate on
	// Root, if set, holds every workspace, and nothing outside a workspace can be allowed.
	Root string
}

// AddLogging declares the flags that every command has.
func (f *Flags) AddLogging(set *pflag.FlagSet) {
	set.StringVar(&f.Log, "log", "", "append the log to this `FILE`, not to stderr")
	set.BoolVar(&f.Verbose, "verbose", false, "log what tenon does, not only what goes wrong")
}

// AddGate declares the flags that bear on the gate's decisions.
func (f *Flags) AddGate(set *pflag.FlagSet) {
	set.StringVar(&f.Mode, "mode", "", "the `MODE`: plan, ask, auto-edit or auto")
	set.StringArrayVar(&f.Allow, "allow", nil,
		"let calls run unasked, as `RISK:TOOL` or RISK:TOOL(PATTERN) (repeatable)")
}

// AddMemory declares the flag that names a namespace.
func (f *Flags) AddMemory(set *pflag.FlagSet) {
	set.StringVar(&f.Memory, "memory", "", "keep notes in the namespace `NAME`, not in the project's own")
}

// AddAgent declares the flags of the commands that run turns.
func (f *Flags) AddAgent(set *pflag.FlagSet) {
	f.AddLogging(set)
	f.AddGate(set)
	f.AddMemory(set)
	set.StringVar(&f.Model, "model", "", "the model, as `PROVIDER/NAME`, or offline")
	set.StringVar(&f.System, "system", "", "the system `PROMPT` of new sessions")
	set.BoolVar(&f.DryRun, "dry-run", false, "only read files; show every other call with the gate's decision")
	set.IntVar(&f.MaxSteps, "max-steps", 0, fmt.Sprintf("stop a turn after `N` steps (default %d)", defaults.Steps))
}

// fromFlags is the flags that a file has keys for.
func (f *Flags) fromFlags() file {
	return file{
		Model:    nameOrNil(f.Model),
		Mode:     f.Mode,
		MaxSteps: f.MaxSteps,
		Allow:    f.Allow,
		Memory:   Memory{Name: f.Memory},
	}
}

// Check finds a flag whose value cannot be used.
func (f *Flags) Check() error {
	if mistakes := f.fromFlags().check(); len(mistakes) > 0 {
		return mistakes[0].err
	}
	return nil
}
