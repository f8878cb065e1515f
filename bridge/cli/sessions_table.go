package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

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

// cell is anyone's text on one line of at most width characters.
func cell(text string, width int) string {
	runes := []rune(program.Printable(strings.Join(strings.Fields(text), " ")))
	if len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return string(runes)
}

// printTable aligns rows. In a terminal it fits them to the window as far as it can: the
// last column keeps its start, and a path in any other its end, which tells projects apart.
func printTable(out io.Writer, rows [][]string) error {
	most, room := math.MaxInt, math.MaxInt
	if f, ok := out.(*os.File); ok {
		if window, _, err := term.GetSize(int(f.Fd())); err == nil && window > 0 {
			most, room = max(window/6, 16), window
		}
	}
	last := len(rows[0]) - 1
	widths := make([]int, last)
	for i := range widths {
		for _, row := range rows {
			runes := []rune(cell(row[i], math.MaxInt))
			if len(runes) > most && strings.ContainsAny(row[i], `/\`) {
				runes = append([]rune("…"), runes[len(runes)-most+1:]...)
			}
			row[i], widths[i] = string(runes), max(widths[i], len(runes)+2)
		}
		room -= widths[i]
	}
	w := bufio.NewWriter(out)
	for _, row := range rows {
		for i, width := range widths {
			fmt.Fprintf(w, "%-*s", width, row[i])
		}
		if room < 16 { // it gets a line of its own
			fmt.Fprintln(w, "\n ", cell(row[last], 72))
		} else {
			fmt.Fprintln(w, cell(row[last], min(room, 160)))
		}
	}
	return w.Flush()
}
