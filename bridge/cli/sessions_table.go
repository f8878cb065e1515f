package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tenon/tenon/bridge/internal/program"
)

// scope is the flags that pick the rows of a table.
type scope struct {
	workspace string
	since     moment
	limit     uint
}

func (s *scope) declare(cmd *cobra.Command, rows string, limit uint) {
	cmd.Flags().StringVar(&s.workspace, "workspace", "", "only "+rows+" in the workspace `DIR`, such as .")
	cmd.Flags().Var(&s.since, "since", "only "+rows+" since `WHEN`: an age such as 12h, 7d or 2w, or a date")
	cmd.Flags().UintVarP(&s.limit, "limit", "n", limit, "at most `N` "+rows+"; 0 for all")
	_ = cmd.MarkFlagDirname("workspace") // it is declared
}

func (s *scope) resolve() (err error) {
	if s.limit = min(s.limit, math.MaxInt32); s.workspace != "" {
		s.workspace, err = filepath.Abs(s.workspace)
	}
	return err
}

// moment is a flag for a time in the past.
type moment struct{ time.Time }

func (*moment) Type() string   { return "when" }
func (*moment) String() string { return "" }

func (m *moment) Set(text string) (err error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if m.Time, err = time.ParseInLocation(layout, text, time.Local); err == nil {
			return nil
		}
	}
	d, err := time.ParseDuration(text)
	for unit, days := range map[string]time.Duration{"d": 1, "w": 7} {
		if number, ok := strings.CutSuffix(text, unit); ok {
			var n uint64
			n, err = strconv.ParseUint(number, 10, 13) // more weeks would overflow
			d = time.Duration(n) * days * 24 * time.Hour
		}
	}
	if err != nil || d < 0 {
		return errors.New("give an age such as 90m, 12h, 30d or 2w, or a date such as 2026-01-31")
	}
	m.Time = time.Now().Add(-d)
	return nil
}

// cell is anyone's text on one line of at most width columns.
func cell(text string, width int) string {
	return ansi.Truncate(program.Printable(strings.Join(strings.Fields(text), " ")), width, "…")
}

// window is the width of the terminal that out is. Anything else has no bound.
func window(out io.Writer) int {
	if f, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return math.MaxInt
}

func isNarrow(out io.Writer) bool { return window(out) < 120 }

// printTable aligns rows that begin with a session's ID, each on one line of the window. The last
// column keeps its start, and a path in any other its end, which tells projects apart. The spare
// columns are left out, in their order, until the last has room.
func printTable(out io.Writer, rows [][]string, spare ...string) error {
	const shortID, gap, enough = 8, 2, 20
	room, narrow, last := window(out), isNarrow(out), len(rows[0])-1
	most, widths := max(room/6, 12), make([]int, last)
	for i := range widths {
		for _, row := range rows {
			text := cell(row[i], math.MaxInt)
			if over := ansi.StringWidth(text) - most; i == 0 && narrow {
				text = ansi.Truncate(text, shortID, "")
			} else if over > 0 && strings.ContainsAny(row[i], `/\`) {
				text = ansi.TruncateLeft(text, over+1, "…")
			}
			row[i], widths[i] = text, max(widths[i], ansi.StringWidth(text)+gap)
		}
		room -= widths[i]
	}
	for _, name := range spare {
		if i := slices.Index(rows[0], name); room < enough {
			room, widths[i] = room+widths[i], 0
		}
	}
	w := bufio.NewWriter(out)
	for _, row := range rows {
		for i, width := range widths {
			if width > 0 {
				fmt.Fprint(w, row[i], strings.Repeat(" ", width-ansi.StringWidth(row[i])))
			}
		}
		fmt.Fprintln(w, cell(row[last], min(max(room, 1), 160)))
	}
	return w.Flush()
}
