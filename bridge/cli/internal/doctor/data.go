package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/permissions/fsync"
)

const (
	littleRoom = 200 << 20 // bytes; a few long sessions with their snapshots
	maxDamaged = 10        // journals that are named one by one
)

// folder writes a file where a journal would go, or in the nearest folder above that exists.
func (e *exam) folder(context.Context) []finding {
	const elsewhere = ", or set TENON_HOME to another folder"
	dir := filepath.Join(e.Settings.DataDir, "sessions")
	for _, err := os.Lstat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Lstat(dir) {
		dir = filepath.Dir(dir)
	}
	f, err := os.CreateTemp(dir, ".tmp-*")
	if err == nil {
		_, err = f.WriteString("\n")
		err = cmp.Or(err, fsync.File(f), f.Close(), os.Remove(f.Name()))
	}
	if err != nil {
		return found(fault, fmt.Sprintf("no session can be kept in %s: %v", dir, errors.Unwrap(err)),
			"make it a folder of yours with room in it"+elsewhere)
	}
	detail := fmt.Sprintf("%s holds %s", e.Settings.DataDir, size(used(e.Settings.DataDir)))
	free, err := room(dir)
	if err != nil {
		return found(sound, detail, "")
	}
	detail += ", with " + size(free) + " free"
	if free < littleRoom {
		return found(warning, detail, `make room, as "tenon sessions prune" does`+elsewhere)
	}
	return found(sound, detail, "")
}

func used(dir string) (total uint64) {
	// What cannot be read is not counted.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += uint64(info.Size())
			}
		}
		return nil
	})
	return total
}

func size(bytes uint64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprint((bytes+1023)>>10, " KiB")
}

// privacy looks at what a restored backup or a copy may have opened to other users.
func (e *exam) privacy(context.Context) (findings []finding) {
	if runtime.GOOS == "windows" {
		return found(skipped, "access lists are not checked on Windows", "")
	}
	const anything, change = 0o077, 0o002 // a group is often the user's own, and config.toml holds no key
	data := e.Settings.DataDir
	for _, p := range []struct {
		path      string
		forbidden fs.FileMode
	}{
		{e.Settings.Credentials().File(), anything},
		{e.Settings.MCPLoginDir(), anything},
		{e.Settings.UserFile(), change},
		{filepath.Join(data, "sessions"), anything},
		{filepath.Join(data, "projects"), anything},
		{filepath.Join(data, "mcp-audit.jsonl"), anything},
	} {
		if info, err := os.Stat(p.path); err == nil && info.Mode()&p.forbidden != 0 {
			detail := fmt.Sprintf("%s is open to other users (mode %04o)", p.path, info.Mode().Perm())
			findings = append(findings, found(fault, detail, "chmod go-rwx "+quoted(p.path))...)
		}
	}
	if findings == nil {
		return found(sound, "keys and sessions are yours alone", "")
	}
	return findings
}

// journals goes by the files, since damage can keep a session out of the list.
func (e *exam) journals(ctx context.Context) (findings []finding) {
	// If this fails, the check of the folder says why.
	entries, _ := os.ReadDir(filepath.Join(e.Settings.DataDir, "sessions"))
	read, damaged := 0, 0
	for _, entry := range entries {
		id, isJournal := strings.CutSuffix(entry.Name(), ".jsonl")
		if !isJournal || ctx.Err() != nil {
			continue
		}
		_, err := e.Host.Archive().Read(id)
		if errors.Is(err, core.ErrUnknownSession) {
			continue
		}
		read++
		if err == nil {
			continue
		}
		damaged++
		if damaged <= maxDamaged {
			findings = append(findings, explained(err)...)
		}
	}
	if damaged > maxDamaged {
		detail := fmt.Sprintf("%d more cannot be read", damaged-maxDamaged)
		return append(findings, found(fault, detail, "mend those above, and run this again")...)
	}
	if damaged > 0 {
		return findings
	}
	return found(sound, phrase.Count(read, "journal")+", none damaged", "")
}
