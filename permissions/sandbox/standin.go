package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// A file that is hidden by a mount looks changed to git, which then cannot read it to learn better.
// So one that git tracks is covered by a stand-in with the size and the time that git knows it by.

// executable is the one bit of a file's mode that git looks at.
const executable = 0o100

// makeStandIns makes one in dir for each of the paths that is a plain file. Nobody may read it, so git can never
// store it, and it holds only zeros.
func (l *limits) makeStandIns(dir string, paths []string) error {
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		standIn := filepath.Join(dir, ".hidden-"+strconv.Itoa(len(l.standIns)))
		err = errors.Join(
			os.WriteFile(standIn, nil, 0o600),
			os.Truncate(standIn, info.Size()),
			os.Chtimes(standIn, info.ModTime(), info.ModTime()),
			os.Chmod(standIn, info.Mode()&executable),
		)
		if err != nil {
			return fmt.Errorf("hiding %s: %w", path, err)
		}
		l.replaced = append(l.replaced, path)
		l.standIns = append(l.standIns, standIn)
	}
	return nil
}

// standIn is the file to mount over a hidden one, or fallback if it has none.
func (l limits) standIn(path, fallback string) string {
	if i := slices.Index(l.replaced, path); i >= 0 {
		return l.standIns[i]
	}
	return fallback
}

// standInEnv has git compare only what a stand-in can copy, and keeps the settings that the environment already has.
func standInEnv(getenv func(string) string) []string {
	count, _ := strconv.Atoi(getenv("GIT_CONFIG_COUNT")) // none if it is not set
	return []string{
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", count+1),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=core.checkStat", count),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=minimal", count),
	}
}

func (s *Sandbox) addStandIns(name string, w *wrapping) error {
	l := &w.limits
	mounted := within(l.covered(), l.secret)
	var tracked []string
	for _, paths := range s.tracked(*w.found, mounted) {
		tracked = append(tracked, paths...)
	}
	needStandIn := tracked
	if name == "firejail" { // which would show root an empty file for any other
		needStandIn = mounted
	}
	if len(needStandIn) == 0 {
		return nil
	}
	if len(tracked) > 0 {
		w.env = append(w.env, standInEnv(w.Getenv)...)
	}
	dir, err := w.ownFolder()
	if err != nil {
		return err
	}
	return l.makeStandIns(dir, needStandIn)
}
