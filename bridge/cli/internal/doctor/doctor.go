// Package doctor is "tenon doctor": small checks that run side by side, each of which
// says what it found and how to mend it. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/internal/phrase"
)

// cleanupTimeout is how long a check that is out of time gets to end what it started.
const cleanupTimeout = 5 * time.Second

type status string

const (
	sound   status = "ok"
	warning status = "warning" // tenon works, with less
	fault   status = "fault"
	skipped status = "skipped"
)

type finding struct {
	Check   string `json:"check"`
	Subject string `json:"subject,omitempty"`
	Status  status `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}

func found(s status, detail, fix string) []finding {
	return []finding{{Status: s, Detail: detail, Fix: fix}}
}

type check struct {
	name, subject string
	run           func(context.Context) []finding
}

// exam is what the checks look at.
type exam struct {
	*assemble.App
	dir     string
	project *settings.Project
	// If the user's file is broken, there are only the defaults. If the project's is, only the user's.
	brokenUser, brokenProject error
}

// checks is all that the doctor does, in the order in which it is shown.
func (e *exam) checks() []check {
	return slices.Concat(
		[]check{{"settings", "", e.settings}},
		e.models(),
		[]check{{"sandbox", "", e.sandbox}},
		e.programs(),
		e.servers(),
		e.hooks(),
		[]check{{"found", "", e.found}},
		[]check{{"data", "folder", e.folder}, {"data", "privacy", e.privacy}, {"data", "sessions", e.journals}},
	)
}

// Command is "doctor".
func Command() *cobra.Command {
	var flags settings.Flags
	var asJSON bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the set-up, and say how to mend each fault", Args: cobra.NoArgs,
		Long: "Check the settings, each model, the sandbox, optional programs, MCP servers, hooks and stored data, " +
			"as they\n" +
			"are in this folder. A model that needs a key is sent one short request. " +
			"The exit code is 1 if there is a fault.",
		Example: `  tenon doctor
  tenon doctor --model ollama/qwen3
  tenon doctor --json | jq '.[] | select(.status == "fault")'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return program.Misuse("--timeout must be above zero, such as 30s")
			}
			e, err := newExam(flags)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			return e.report(ctx, cmd.OutOrStdout(), timeout, asJSON)
		},
	}
	cmd.Flags().StringVar(&flags.Model, "model", "", "also check the model `PROVIDER/NAME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().DurationVar(&timeout, "timeout", 20*time.Second, "give each check this much `TIME`")
	return cmd
}

func newExam(flags settings.Flags) (*exam, error) {
	s, broken, err := settings.Salvage(flags)
	if err != nil {
		return nil, err
	}
	e := &exam{brokenUser: broken}
	e.App, err = assemble.From(s, slog.New(slog.DiscardHandler), "tenon doctor", true)
	if err != nil {
		return nil, err
	}
	e.dir, err = os.Getwd()
	if err != nil {
		return nil, err
	}
	e.project, e.brokenProject = s.For(e.dir)
	if e.project == nil {
		e.project = s.Bare(e.dir)
	}
	s.Conceal(e.project)
	return e, nil
}

func (e *exam) report(ctx context.Context, out io.Writer, timeout time.Duration, asJSON bool) error {
	var results []chan []finding
	for _, c := range e.checks() {
		result := make(chan []finding, 1)
		results = append(results, result)
		go func() { result <- c.within(ctx, timeout) }()
	}
	var all []finding
	count := map[status]int{}
	for _, result := range results {
		for _, f := range <-result {
			f.Subject, f.Detail, f.Fix = e.Settings.Hide(f.Subject), e.Settings.Hide(f.Detail), e.Settings.Hide(f.Fix)
			all = append(all, f)
			count[f.Status]++
			if !asJSON && ctx.Err() == nil {
				fmt.Fprintln(out, program.Printable(f.String()))
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		return program.Interrupted("interrupted")
	case asJSON:
		if err := program.WriteJSON(out, all); err != nil {
			return err
		}
	default:
		fmt.Fprintf(out, "\n%s, %s.\n", phrase.Count(count[fault], "fault"), phrase.Count(count[warning], "warning"))
	}
	if count[fault] > 0 {
		return program.Exit{Code: 1}
	}
	return nil
}

// within gives up on a check that overruns, even one that is stuck in the system.
func (c check) within(ctx context.Context, timeout time.Duration) (findings []finding) {
	ctx, cancel := awake.WithTimeout(ctx, timeout)
	defer cancel()
	done := make(chan []finding, 1)
	go func() { done <- c.run(ctx) }()
	select {
	case findings = <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(cleanupTimeout):
		}
	}
	if ctx.Err() != nil {
		findings = found(fault, fmt.Sprintf("no answer in %s", timeout),
			"if it is only slow, run this again with a longer --timeout; if not, restart it or check its settings")
	}
	for i := range findings {
		findings[i].Check = c.name
		findings[i].Subject = cmp.Or(findings[i].Subject, c.subject)
	}
	return findings
}

func (f finding) String() string {
	const indent = "\n         "
	label := string(f.Status)
	if f.Status == fault {
		label = strings.ToUpper(label)
	}
	what := strings.TrimSpace(f.Check + " " + f.Subject)
	text := fmt.Sprintf("%-8s %s: %s", label, what, strings.ReplaceAll(f.Detail, "\n", indent))
	if f.Fix != "" {
		text += indent + "Fix: " + f.Fix
	}
	return text
}

// quoted is a path as one word of shell.
func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }
