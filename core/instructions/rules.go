package instructions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/internal/document"
	"github.com/tenon/tenon/core/internal/search"
	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/internal/subpath"
)

const (
	maxRuleFolders = 200 // below one folder of rules
	maxDescription = 300 // characters
)

// ruleFormat is how one agent keeps rules that hold for some paths.
type ruleFormat struct {
	folder   string
	suffixes []string
	key      string // of the patterns, in the front matter
	always   bool   // a rule with no patterns holds everywhere
}

var (
	claudeRules  = ruleFormat{".claude/rules", []string{".md"}, "paths", true}
	cursorRules  = ruleFormat{".cursor/rules", []string{".mdc", ".md"}, "globs", false}
	copilotRules = ruleFormat{".github/instructions", []string{".instructions.md"}, "applyTo", false}
	ruleFormats  = []ruleFormat{claudeRules, cursorRules, copilotRules}

	// listedPattern is one of several between commas. A comma in braces is its own.
	listedPattern = regexp.MustCompile(`(?:\{[^}]*\}|[^,\n])+`)
)

type ruleFolder struct {
	path   string
	format ruleFormat
}

// rule is a file of rules, without its front matter.
type rule struct {
	file             *file
	always           bool
	description      string
	patterns         []string
	include, exclude []search.Filter
}

// rulesOf reads a folder's rules, whether they hold now or not.
func (r *reader) rulesOf(s *scope, dir folder) (rules []rule) {
	for _, in := range dir.rules {
		for _, path := range r.ruleFiles(dir, in) {
			f, err := r.open(s, dir, path, nil)
			if errors.Is(err, errTooMany) {
				r.leaveOut(path, err.Error())
				return rules
			}
			var next rule
			if err == nil {
				next, err = newRule(f, in.format)
			}
			if err != nil {
				r.leaveOut(path, err.Error())
				continue
			}
			rules = append(rules, next)
		}
	}
	return rules
}

// ruleFiles lists a folder of rules and those below it. It follows the links that the gate lets it.
func (r *reader) ruleFiles(dir folder, in ruleFolder) (paths []string) {
	if !exists(in.path) {
		return nil
	}
	seen := map[string]bool{}
	for queue := []string{in.path}; len(queue) > 0; queue = queue[1:] {
		if len(seen) == maxRuleFolders {
			why := fmt.Sprintf("it is past the limit of %d folders, as is all after it; keep fewer", maxRuleFolders)
			r.leaveOut(queue[0], why)
			break
		}
		place, err := r.admit(dir, queue[0], nil)
		var entries []os.DirEntry
		if err == nil && !seen[place.Name] {
			seen[place.Name] = true
			entries, err = os.ReadDir(place.Name)
		}
		if err != nil {
			r.leaveOut(queue[0], err.Error())
		}
		for _, e := range entries {
			path := filepath.Join(queue[0], e.Name())
			info, err := os.Stat(path)
			hasSuffix := func(suffix string) bool { return strings.HasSuffix(e.Name(), suffix) }
			switch {
			case e.Name()[0] == '.':
			case err == nil && info.IsDir():
				queue = append(queue, path)
			case slices.ContainsFunc(in.format.suffixes, hasSuffix):
				paths = append(paths, path)
			default:
				why := "its name does not end in " + in.format.suffixes[0]
				r.note(setup.Item{Path: path, Use: setup.Unused, Detail: why})
			}
		}
	}
	return paths
}

func newRule(f *file, format ruleFormat) (rule, error) {
	d, err := document.ParseOptional(f.text)
	if err != nil {
		return rule{}, err
	}
	f.text = d.Body
	r := rule{file: f, description: d.Text("description"), patterns: patternsOf(d, format.key)}
	if r.patterns == nil { // rules are often carried over from Cursor with its key
		r.patterns = patternsOf(d, cursorRules.key)
	}
	for _, pattern := range r.patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		filter, err := search.NewFilter(pattern)
		switch {
		case err != nil:
			return rule{}, err
		case negated:
			r.exclude = append(r.exclude, filter)
		default:
			r.include = append(r.include, filter)
		}
	}
	matchesAll := r.exclude == nil && (slices.Contains(r.patterns, "**") || slices.Contains(r.patterns, "**/*"))
	r.always = d.Flag("alwaysApply", false) || matchesAll || r.patterns == nil && format.always
	return r, d.Err
}

// patternsOf takes a list, or a text with commas. Cursor does not read that as YAML, so quotes may be left in it.
func patternsOf(d *document.Document, key string) (patterns []string) {
	written := strings.Join(d.List(key), ",")
	if strings.HasPrefix(written, "[") && strings.HasSuffix(written, "]") {
		written = written[1 : len(written)-1]
	}
	for _, pattern := range listedPattern.FindAllString(written, -1) {
		pattern, _, _ = strings.Cut(pattern, " #")
		pattern = strings.Trim(pattern, " \t\"'")
		if pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// applyRule deals with a rule that does not hold everywhere. One with patterns is told among those that have
// matched. One with only a description is named in the scope of its folder.
func (r *reader) applyRule(s, matched *scope, rule rule) {
	f := rule.file
	item := setup.Item{Path: f.path}
	switch {
	case s.given[f.place.Name]:
		return // another file imports it
	case rule.patterns != nil:
		item.Detail = "once a call touches " + strings.Join(rule.patterns, ", ")
		if slices.Contains(r.told, r.sourceOf(f)) || slices.ContainsFunc(r.touched, rule.matches) {
			headed := *f
			// A secret may have become known since the rule was read.
			headed.text = "[For " + strings.Join(rule.patterns, ", ") + "]\n" + r.Clean(f.text)
			r.tell(matched, &headed, item.Detail)
			return
		}
	case rule.description != "":
		item.Detail = "the model is told its description, and reads it when that fits"
		pointer := fmt.Sprintf("[Read this file when it fits the task: %.*s]", maxDescription, rule.description)
		r.Files = append(r.Files, File{Source: r.sourceOf(f), Text: pointer, Nested: s.nested})
	default:
		item.Use = setup.Unused
		item.Detail = "it has no patterns and no description, so it holds only when you mention it with @"
	}
	r.note(item)
}

func (rule rule) matches(path string) bool {
	return slices.ContainsFunc(rule.file.folder.bases, func(base string) bool {
		rel, inside := subpath.Rel(base, path)
		if !inside {
			return false
		}
		covers := func(f search.Filter) bool { return f.Covers(filepath.ToSlash(rel)) }
		included := rule.include == nil || slices.ContainsFunc(rule.include, covers)
		return included && !slices.ContainsFunc(rule.exclude, covers)
	})
}
