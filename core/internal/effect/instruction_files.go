package effect

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/instructions"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/permissions"
)

// instructionFiles gives all that hold at a turn's first step, with an empty context for each that no longer does.
// At a later step it gives only those for the paths that were visited.
func (s *Session) instructionFiles(
	task *driver.Task, env Env, told map[string]string, visited []permissions.Path, firstStep bool,
) (contexts []event.Context) {
	if !firstStep && len(visited) == 0 {
		return nil
	}
	sources := slices.DeleteFunc(slices.Sorted(maps.Keys(told)), func(source string) bool {
		return !instructions.IsSource(source) || told[source] == withdrawn
	})
	finder := instructions.Finder{Jail: env.Workspace.Jail, Policy: env.Policy, ConfigDir: s.Instructions, Clean: s.Clean}
	found := s.findInstructions(finder, visited, sources, firstStep)
	s.noticeItems(task, found.Items)
	for _, f := range found.Files {
		sources = slices.DeleteFunc(sources, func(source string) bool { return source == f.Source })
		if firstStep || f.Nested {
			contexts = append(contexts, event.Context{Source: f.Source, Text: f.Text, Nested: f.Nested})
		}
	}
	if firstStep {
		for _, gone := range sources {
			contexts = append(contexts, event.Context{Source: gone})
		}
	}
	return contexts
}

func (s *Session) findInstructions(
	finder instructions.Finder, visited []permissions.Path, told []string, firstStep bool,
) instructions.Found {
	s.mu.Lock()
	found := s.lastFound
	s.mu.Unlock()
	if firstStep {
		found = finder.Read(visited, told)
	} else {
		found = finder.ReadMore(found, visited, told)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastFound = found
	return found
}

// noticeItems tells the user of each item that matters, once while the session is open.
func (s *Session) noticeItems(task *driver.Task, items []setup.Item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var fresh []setup.Item
	for _, item := range items {
		key := item.Path + ": " + item.Detail
		if item.Matters && !slices.Contains(s.noticed, key) {
			s.noticed = append(s.noticed, key)
			fresh = append(fresh, item)
		}
	}
	if fresh != nil {
		task.Post(event.Notice{Text: s.Clean(setup.Notice(fresh))})
	}
}
