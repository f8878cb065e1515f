package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/entropy"
	"github.com/tenon/tenon/core/entropy/calibrate"
	"github.com/tenon/tenon/permissions"
)

func calibrateCommand() *cobra.Command {
	flags := settings.Flags{
		Mode: string(permissions.ModeAuto), Allow: []string{"write:run_command"},
		MaxSteps: 1, DryRun: true, Calibrating: true,
	}
	var asJSON, dryRun bool
	cmd := &cobra.Command{
		Use: "calibrate [FILE]", Short: "Fit the entropy gate to a model, and see if it helps", Args: cobra.MaximumNArgs(1),
		Long: "Try 20 built-in requests on a model, or those of FILE, " +
			"and set the entropy gate's threshold from its doubts.\n" +
			"Nothing is changed or run. Each request costs from 2 to 9 replies of the model.\n\n" +
			"FILE has lines of \"clear: REQUEST\" and \"ambiguous: REQUEST\", which are about the current folder.",
		Example: "  tenon calibrate\n  tenon calibrate --model ollama/qwen3 requests.txt",
		RunE: func(cmd *cobra.Command, args []string) error {
			suite, err := readSuite(args)
			if err != nil {
				return err
			}
			app, err := assemble.New(flags, "tenon calibrate", true)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			var trials []calibrate.Trial
			bar := progress{cmd.ErrOrStderr(), len(suite.Cases)}
			bar.draw(0)
			model, err := trySuite(ctx, app, suite, func(t calibrate.Trial) error {
				trials = append(trials, t)
				bar.draw(len(trials))
				if asJSON {
					return program.WriteJSON(cmd.OutOrStdout(), t)
				}
				return nil
			})
			bar.erase()
			if ctx.Err() != nil {
				return program.Interrupted("interrupted after %d requests; the threshold is as it was", len(trials))
			}
			if err != nil {
				return fmt.Errorf("%w\nThe threshold is as it was", err)
			}
			fit := calibrate.FitTo(trials)
			out := cmd.OutOrStdout()
			if asJSON {
				out = cmd.ErrOrStderr()
			}
			if !dryRun {
				err = entropy.StoreIn(app.Settings.DataDir).Change(model, func(m *entropy.Model) {
					m.Move(fit.Threshold)
					m.Helped = fit.Helps()
				})
			}
			if err == nil {
				_, err = io.WriteString(out, program.Printable(describeFit(model, fit, dryRun)))
			}
			return err
		},
	}
	flags.AddLogging(cmd.Flags())
	cmd.Flags().StringVar(&flags.Model, "model", "", "the model, as `PROVIDER/NAME`, or offline")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each request's measure as JSON Lines")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "measure, and keep nothing")
	return cmd
}

func readSuite(args []string) (calibrate.Suite, error) {
	if len(args) == 0 {
		return calibrate.Parse("the built-in file", calibrate.Builtin)
	}
	f, err := os.Open(args[0])
	if err != nil {
		return calibrate.Suite{}, fmt.Errorf("%w; name a file of requests, or none for the built-in ones", err)
	}
	defer f.Close()
	text, err := readText(f)
	if err != nil {
		return calibrate.Suite{}, fmt.Errorf("%s: %w", args[0], err)
	}
	if len(text) >= maxInput {
		return calibrate.Suite{}, fmt.Errorf("%s is over the limit of %d MiB; shorten it", args[0], maxInput>>20)
	}
	return calibrate.Parse(args[0], text)
}

// trySuite uses the model that a new session in the current folder would have, and returns its name.
func trySuite(
	ctx context.Context, app *assemble.App, suite calibrate.Suite, each func(calibrate.Trial) error,
) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	project, err := app.Settings.For(dir)
	if err != nil {
		return "", err
	}
	start, err := app.Starting(ctx, project)
	if err != nil {
		return "", err
	}
	if len(suite.Files) > 0 {
		dir, err = os.MkdirTemp("", "tenon-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		if err := suite.Unpack(dir); err != nil {
			return "", err
		}
	}
	for _, request := range suite.Cases {
		trial, err := calibrate.Try(ctx, app.Host, dir, start, request)
		if err != nil {
			return "", err
		}
		if err := each(trial); err != nil {
			return "", err
		}
	}
	return start.Model, nil
}

func describeFit(model string, f calibrate.Fit, dryRun bool) string {
	text := fmt.Sprintf("%s would have guessed at %d of %d ambiguous requests.\n"+
		"At %.2f bits the gate asks about %d of those, and about %d of %d clear requests.\n",
		model, f.Guessed, f.Ambiguous, f.Threshold, f.Caught, f.Needless, f.Clear)
	switch {
	case dryRun:
		return text + "This is a dry run, so nothing is kept.\n"
	case f.Helps():
		return text + "That helps, so the gate is now on for this model, unless your settings turn it off.\n"
	}
	return text + "That does not show that it helps, so the gate is off for this model, unless your settings turn it on.\n"
}

// progress is a bar on a terminal, and nothing elsewhere.
type progress struct {
	out   io.Writer
	total int
}

func (p progress) draw(done int) {
	const cells = 20
	full := done * cells / p.total
	p.write(fmt.Sprintf("%s%s %d/%d", strings.Repeat("█", full), strings.Repeat("░", cells-full), done, p.total))
}

func (p progress) erase() { p.write("") }

func (p progress) write(line string) {
	if f, ok := p.out.(*os.File); ok && isTerminal(f) {
		fmt.Fprintf(f, "\r%-30s\r", line)
	}
}
