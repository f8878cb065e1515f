package chat

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

const (
	listTimeout   = 3 * time.Second
	maxNameColumn = 12 // a longer name pushes its own description aside
)

// command is a slash command. Those with no run are the session's.
type command struct {
	name, about string
	anytime     bool // it may run beside a turn
	takesWords  bool // of one with a run
	inLines     bool // the chat of plain lines has it too
	run         func(m *model, arg string) tea.Cmd
}

func commands(s *core.Session) (all []command) {
	for _, c := range s.Commands() {
		all = append(all, command{name: "/" + c.Name, about: c.Description, anytime: c.Anytime, inLines: true})
	}
	return append(all, ownCommands()...)
}

// ownCommands are those that no session sees. Package skills lists their names too.
func ownCommands() []command {
	return []command{
		{name: "/new", about: "Start a new session; this one is kept", run: (*model).startNew},
		{name: "/clear", about: "The same as /new", run: (*model).startNew},
		{name: "/resume", about: "Go on in another session", takesWords: true, run: (*model).resume},
		{name: "/copy", about: "Copy the last reply", anytime: true, run: (*model).copyReply},
		{name: "/help", about: "List the commands and keys", anytime: true, inLines: true, run: (*model).help},
		{name: "/detach", about: "Leave, and let the turn go on", anytime: true, inLines: true, run: (*model).detach},
		{name: "/exit", about: "Leave; the session is kept", anytime: true, inLines: true, run: (*model).exit},
	}
}

func (m *model) findCommand(name string) (command, bool) {
	for _, c := range slices.Backward(commands(m.session)) { // the chat's own come before a skill of their name
		if c.name == name {
			return c, true
		}
	}
	return command{}, false
}

// Commands yields the name of each command that the chat of plain lines has, and what it does.
func Commands(s *core.Session) iter.Seq2[string, string] {
	return func(yield func(name, about string) bool) {
		for _, c := range commands(s) {
			if c.inLines && !yield(c.name, c.about) {
				return
			}
		}
	}
}

// DetachTakesNoWords is said of a message after /detach, which must not seem to have been sent.
const DetachTakesNoWords = "/detach takes no words; send them first"

// CutCommand splits a message that begins like a command. A path does not.
func CutCommand(text string) (name, arg string) {
	text = strings.TrimSpace(text)
	name = text[:strings.IndexFunc(text+" ", unicode.IsSpace)]
	if !strings.HasPrefix(name, "/") || strings.ContainsAny(name[1:], "/.") {
		return "", ""
	}
	return name, strings.TrimSpace(text[len(name):])
}

func (m *model) help(string) tea.Cmd {
	var entries []entry
	for _, c := range commands(m.session) {
		entries = append(entries, entry{c.name, c.about})
	}
	m.table(entries)
	m.table([]entry{
		{"Enter", "Send; during a turn, steer it"},
		{"Alt-Enter", `New line; so do Ctrl-J, Shift-Enter, and \ before Enter`},
		{"Up, Down", "Recall earlier prompts"},
		{"!command", "Run it as you; the model sees its output"},
		{"Ctrl-R", "Search earlier prompts"},
		{"Ctrl-G", "Edit the draft in $EDITOR"},
		{"Ctrl-O", "Show the conversation with nothing clipped"},
		{"Esc Esc", "Go back to an earlier prompt"},
		{"Tab", "Complete a /command or an @path"},
		{"Shift-Tab", "Change the mode"},
		{"Ctrl-C", "Stop the turn, as Esc does; again to leave"},
		{"Ctrl-D", "Leave"},
	})
	return nil
}

func modes() (all []entry) {
	for _, m := range permissions.Modes() {
		all = append(all, entry{string(m.Mode), m.About})
	}
	return all
}

// nextMode goes round plan, ask and auto-edit. Auto is left to /mode: the way from
// auto-edit to plan must not lead through it while a turn runs.
func (m *model) nextMode() {
	round := []permissions.Mode{permissions.ModePlan, permissions.ModeAsk, permissions.ModeAutoEdit}
	m.sendInput(core.Change(func(s *event.Settings) { s.Mode = round[(slices.Index(round, s.Mode)+1)%len(round)] }))
}

// listed is the models, for completion.
type listed []string

func (m *model) listModels() tea.Cmd {
	current := m.session.Status().Settings.Model
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
		defer cancel()
		return listed(m.Models(ctx, current))
	}
}

// table prints names with what they mean beside them.
func (m *model) table(entries []entry) {
	column := 0
	for _, e := range entries {
		column = max(column, min(len(e.name), maxNameColumn))
	}
	var lines []string
	for _, e := range entries {
		lines = append(lines, m.hanging(m.style.Bold(fmt.Sprintf("%-*s ", column, e.name)), plain, e.about))
	}
	m.block(strings.Join(lines, "\n"))
}
