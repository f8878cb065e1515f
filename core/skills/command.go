package skills

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/internal/document"
	"github.com/tenon/tenon/internal/setup"
)

const maxCommands = 1000

// chatCommands are names that the terminal takes before a session sees them.
var chatCommands = []string{"new", "clear", "resume", "copy", "help", "detach", "exit"}

// commands reads a folder of commands. The names of those in a subfolder begin with that folder's and a colon.
func (r *reader) commands(dir, prefix string, depth int, ofCodex bool) {
	for _, e := range r.list(dir) {
		path := filepath.Join(dir, e.Name())
		switch {
		case isMarkdown(e.Name()) && len(r.Commands) == maxCommands:
			r.skip(path, fmt.Errorf("it is past the limit of %d commands; keep fewer", maxCommands))
		case isMarkdown(e.Name()):
			name := strings.TrimSuffix(e.Name()[:len(e.Name())-len(".md")], ".prompt")
			r.command(path, prefix+commandName(name), ofCodex)
		case mayBeFolder(e) && depth == 0:
			r.skipDeep(path)
		case mayBeFolder(e):
			r.commands(path, prefix+commandName(e.Name())+":", depth-1, ofCodex)
		}
	}
}

// commandName keeps a file's name as people know it, but for what could not be typed as one word.
func commandName(name string) string {
	isSeparator := func(r rune) bool { return !inWord(r) && !strings.ContainsRune("._-:", r) }
	return strings.Join(strings.FieldsFunc(name, isSeparator), "-")
}

func (r *reader) command(file, name string, ofCodex bool) {
	d, err := r.document(file, document.ParseOptional)
	switch {
	case err != nil:
	case d.Body == "":
		err = errors.New("it has no text; write the request in it")
	case name == "" || len([]rune(name)) > maxName:
		err = fmt.Errorf("its name must be 1 to %d letters, digits and hyphens", maxName)
	}
	if err != nil {
		r.skip(file, err)
		return
	}
	if ofCodex {
		name = "prompts:" + name
	}
	firstLine, _, _ := strings.Cut(strings.TrimLeft(d.Body, "# \n"), "\n")
	k := &Skill{
		Name:          name,
		Description:   shorten(cmp.Or(d.Text("description"), firstLine), maxDescription),
		Dir:           filepath.Dir(file),
		file:          file,
		body:          d.Body,
		line:          d.Line,
		hint:          shorten(d.Text("argument-hint"), 80),
		byUser:        true,
		isCommand:     true,
		isCodexPrompt: ofCodex,
		parameters:    parametersOf(d),
		ignored:       ignoredKeys(d, skillKeys...),
	}
	r.add(k, d)
}

// nameCommands gives each skill and command its slash command. One whose name is tenon's own gets a prefix.
func (s *Set) nameCommands() (all []core.Command) {
	taken := slices.Clone(chatCommands)
	for _, c := range core.Commands() {
		taken = append(taken, c.Name)
	}
	s.slashed = map[string]*Skill{}
	add := func(name string, k *Skill) {
		s.slashed[name] = k
		hint := cmp.Or(k.hint, "what to do")
		all = append(all, core.Command{Name: name, Description: shorten(k.Description, 120), Hint: hint})
	}
	for _, k := range slices.Concat(s.Skills, s.Commands) {
		if !k.byUser {
			continue
		}
		name := k.Name
		if slices.Contains(taken, name) {
			name = "project:" + k.Name
			if k.Own {
				name = "user:" + k.Name
			}
			why := fmt.Sprintf("/%s is tenon's own, so send /%s for this one", k.Name, name)
			item := setup.Item{Kind: k.kind(), Path: k.file, Use: setup.Partly, Detail: why, Matters: true}
			s.notes = append(s.notes, item)
		}
		if s.slashed[name] == nil {
			add(name, k)
		}
	}
	for _, k := range s.Commands {
		short := strings.TrimPrefix(k.Name, "prompts:")
		if k.isCodexPrompt && s.slashed[short] == nil && !slices.Contains(taken, short) {
			add(short, k)
		}
	}
	return all
}
