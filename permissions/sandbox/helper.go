package sandbox

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The helper is this program, started again with the limits as its arguments. It confines itself, and then
// executes the command. Go cannot run code between fork and exec, which is where that would otherwise be done.

// stage is how much of the confining is left to the helper.
type stage string

const (
	stageMount        stage = "mount"  // it is in new namespaces, and makes the mounts
	stageMounted      stage = "sealed" // another program has made them
	stageNoNamespaces stage = "bare"   // there are no namespaces
)

// errOtherVersion is for a tenon whose program was replaced while it ran. Limits that are misread would confine less.
var errOtherVersion = errors.New("another version of this program started it; restart that")

// lists names the limits that travel to the helper, one argument a path.
func (l *limits) lists() map[string]*[]string {
	return map[string]*[]string{
		"read":      &l.readable,
		"changing":  &l.live,
		"write":     &l.writable,
		"hide":      &l.hidden,
		"show":      &l.shown,
		"secret":    &l.secret,
		"freeze":    &l.frozen,
		"pin":       &l.pinned,
		"stood-for": &l.replaced,
		"stand-in":  &l.standIns,
		"sockets":   &l.sockets,
		"carry":     &l.carried,
	}
}

// helperCommand starts the helper for argv. Its arguments are:
// STAGE NETWORK MEMORY tmp=PATH OURS [LIST=PATH]... -- ARGV...
func helperCommand(l limits, at stage, argv []string) (Command, error) {
	if !enabled.Load() {
		return Command{}, errors.New("this program's main does not call sandbox.Enable")
	}
	self, err := os.Executable()
	if err != nil {
		return Command{}, err
	}
	args := []string{
		self, helperFlag, string(at), strconv.FormatBool(l.network), strconv.Itoa(l.memoryMB),
		"tmp=" + l.tmp, strconv.FormatBool(l.tmpIsOurs),
	}
	switch {
	case l.linked:
		args = append([]string{self, linkedKeeperFlag}, args...)
	case l.kept:
		args = append([]string{self, keeperFlag}, args...)
	}
	for name, paths := range l.lists() {
		args = append(args, repeatFlag(*paths, name+"=%s")...)
	}
	return Command{Argv: slices.Concat(args, []string{"--"}, argv)}, nil
}

// runHelper confines this process and executes the command in its place. It returns only on failure.
func runHelper(args []string) error {
	end := slices.Index(args, "--")
	if end < 5 || end == len(args)-1 {
		return errors.New("its arguments are incomplete")
	}
	tmp, ok := strings.CutPrefix(args[3], "tmp=")
	if !ok {
		return errOtherVersion
	}
	l := limits{network: args[1] == "true", tmp: tmp, tmpIsOurs: args[4] == "true"}
	l.memoryMB, _ = strconv.Atoi(args[2]) // helperCommand wrote it
	lists := l.lists()
	for _, arg := range args[5:end] {
		name, path, _ := strings.Cut(arg, "=")
		if lists[name] == nil {
			return errOtherVersion
		}
		*lists[name] = append(*lists[name], path)
	}
	return confine(l, stage(args[0]), args[end+1:])
}
