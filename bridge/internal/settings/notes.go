package settings

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// Notes is the table [memory].
type Notes struct {
	Off         bool   `toml:"off"`
	Name        string `toml:"name"` // of the namespace; the project's own if empty
	Embedding   string `toml:"embedding_model"`
	Consolidate *bool  `toml:"consolidate"`
}

// AddMemory declares the flag that names a namespace.
func (f *Flags) AddMemory(set *pflag.FlagSet) {
	set.StringVar(&f.Memory, "memory", "", "keep notes in the namespace `NAME`, not in the project's own")
}

func (n Notes) check(note func(error, ...string)) {
	// It is a file's name, and some file systems know no case.
	if len(n.Name) > 64 || strings.HasPrefix(n.Name, "-") || strings.Trim(n.Name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		note(fmt.Errorf(`a memory cannot be called %.80q; use up to 64 of a to z, 0 to 9, "_" and, after the first, "-"`, n.Name), "memory", "name")
	}
	if provider, id, _ := strings.Cut(n.Embedding, "/"); n.Embedding != "" && (provider == "" || id == "") {
		note(errors.New(`memory.embedding_model must be PROVIDER/MODEL, such as "ollama/all-minilm"`), "memory", "embedding_model")
	}
}

// tightened is what a project may say without trust: that less is kept.
func (n Notes) tightened() Notes {
	kept := Notes{Off: n.Off}
	if n.Consolidate != nil && !*n.Consolidate {
		kept.Consolidate = n.Consolidate
	}
	return kept
}
