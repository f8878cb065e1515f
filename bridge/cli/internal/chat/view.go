package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// The most rows of each part of the live lines.
const (
	draftRows  = 10
	menuRows   = 6
	outputRows = 6
)

// liveHeight leaves part of the window for the lines that are being printed.
func (m *model) liveHeight() int { return max(m.height*2/3, min(m.height-1, 3), 1) }

// draftWidth leaves room for the prompt, and for the cursor after a full row.
func (m *model) draftWidth() int { return max(m.style.Width-3, 1) }

// View draws the live lines.
func (m *model) View() tea.View {
	if m.frame == nil {
		m.frame = new(m.draw())
	}
	return *m.frame
}

func (m *model) draw() tea.View {
	if m.leaving {
		return tea.NewView("")
	}
	room := m.liveHeight()
	live := m.chatLines
	if m.picker != nil {
		live = m.pickerLines
	}
	lines, y, x := live(room)
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.style.Width, "…")
	}
	view := tea.NewView(strings.Join(lines[:min(len(lines), room)], "\n"))
	view.Cursor = tea.NewCursor(x, min(y, room-1))
	view.WindowTitle = m.windowTitle()
	view.ReportFocus = true
	return view
}

// chatLines is what is under way, the draft, and the menu or the status line, with the cursor's place in them.
func (m *model) chatLines(room int) (lines []string, y, x int) {
	below := m.below(max(min(menuRows, room/2), 1))
	draft, y, x := m.draftLines(max(min(draftRows, room-len(below)-1), 1))
	above := m.above()
	excess := max(len(above)+len(draft)+len(below)-room, 0)
	above = above[min(excess, len(above)):]
	return slices.Concat(above, draft, below), len(above) + y, x
}

func (m *model) above() (lines []string) {
	add := func(painted string) { lines = append(lines, strings.Split(painted, "\n")...) }
	if pending := m.text.Pending(m.style); pending != "" && m.speaking {
		add(pending)
	} else if pending != "" {
		add("\n" + pending)
	}
	for _, c := range m.calls {
		if c.Started && !c.announced && c.Origin != event.FromUser {
			add("\n" + m.title(c.Judged.Action))
		}
		for _, line := range c.output.tail(outputRows) {
			add("  " + m.style.Dim(plain(line)))
		}
	}
	for _, words := range slices.Concat(m.steers, m.unsent()) {
		add("\n" + m.style.Accent("> ") + m.style.Dim(excerpt(words)))
	}
	add("")
	if cost := m.cost(); cost != "" {
		add(m.wrapped(m.style.Warn, cost))
	}
	if m.question.open() {
		add(ansi.Wrap(m.offered(), m.style.Width, ""))
	} else if m.busy() {
		add(m.spinner())
	}
	return lines
}

func plainLine(text string) string { return strings.Join(strings.Fields(plain(text)), " ") }

// excerpt is plainLine for text of any length.
func excerpt(text string) string {
	return plainLine(strings.ToValidUTF8(text[:min(len(text), maxLine)], ""))
}

func (m *model) spinner() string {
	frames, elapsed := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Since(m.began)
	doing, more := "Working", "Ctrl-C stops"
	if m.style.Width >= 60 {
		more += "; what you send now steers it"
	}
	if m.stopping {
		doing, more = "Stopping", "Ctrl-D leaves"
	} else if m.thought != "" {
		doing, more = "Thinking", plainLine(m.thought)
		more = ansi.TruncateLeft(more, cells(more)-m.style.Width+24, "…")
	}
	frame := string(frames[int(elapsed/spinEvery)%len(frames)])
	return m.style.Accent(frame) + fmt.Sprintf(" %s %s", doing, elapsed.Truncate(time.Second)) + m.style.Dim(" · "+more)
}

// draftLines is the rows around the cursor, and the cursor's place in them.
func (m *model) draftLines(limit int) (lines []string, y, x int) {
	rows, y, x := m.draft.layout(m.draftWidth())
	top := max(y+1-limit, 0)
	for i, row := range rows[top:min(top+limit, len(rows))] {
		lead := "  "
		if top+i == 0 {
			lead = m.style.Accent("> ")
		}
		lines = append(lines, lead+plain(m.draft.text[row.from:row.to]))
	}
	return lines, y - top, x + 2
}

func (m *model) below(limit int) (lines []string) {
	entries := m.menu.entries
	if m.hint != "" {
		return []string{m.style.Warn(m.hint)}
	}
	if len(entries) == 0 && m.isShell() {
		return []string{m.style.Warn("Enter runs this as you, with no sandbox")}
	}
	if len(entries) == 0 {
		return []string{m.status()}
	}
	if len(entries) > limit && limit > 1 {
		limit--
	}
	top := max(m.menu.picked-limit, 0)
	for i, e := range entries[top:min(top+limit, len(entries))] {
		line := fmt.Sprintf("%-*s ", maxNameColumn, plainLine(e.name))
		if top+i+1 == m.menu.picked {
			lines = append(lines, m.style.Accent("› "+line)+e.about)
		} else {
			lines = append(lines, "  "+line+m.style.Dim(e.about))
		}
	}
	if len(entries) > limit && limit > 1 {
		lines = append(lines, m.style.Dim(fmt.Sprintf("  … %d in all; Tab goes round them", len(entries))))
	}
	return lines
}

// status gives up the start of the model's name first when the window is narrow.
func (m *model) status() string {
	const gap = " · "
	st := m.session.Status()
	rest := ""
	if len(st.Background) > 0 {
		rest += gap + inBackground(st.Background)
	}
	if used := st.Context.Input + st.Context.Output; used > 0 && st.Context.Window > 0 {
		rest += fmt.Sprintf("%s%d%% of %s", gap, used*100/st.Context.Window, tokens(st.Context.Window))
	} else if used > 0 {
		rest += gap + tokens(used) + " tokens"
	}
	if st.Spent.Cost > 0 {
		rest += gap + dollars(st.Spent.Cost)
	}
	name := plainLine(st.Settings.Model)
	mode := string(st.Settings.Mode)
	look := m.style.Warn
	if over := cells(name+gap+mode+rest) - m.style.Width; over > 0 {
		name = ansi.TruncateLeft(name, min(over+1, cells(name)-1), "…")
	}
	if st.Settings.Mode.Stricter(permissions.ModeAutoEdit) {
		look = m.style.Accent
	}
	return m.style.Dim(name+gap) + look(mode) + m.style.Dim(rest)
}

func tokens(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprint((n+500)/1000, "k")
}
