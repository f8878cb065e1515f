package cli

import (
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core/entropy"
	"github.com/tenon/tenon/core/event"
)

func thresholdCommand() *cobra.Command {
	var reset string
	cmd := &cobra.Command{
		Use: "threshold", Short: "Show or reset what the entropy gate has learnt of each model", Args: cobra.NoArgs,
		Example: "  tenon threshold\n  tenon threshold --reset ollama/qwen3",
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, _ []string) error {
			file := entropy.StoreIn(app.Settings.DataDir)
			models, err := file.Read()
			if err != nil {
				return err
			}
			if _, known := models[reset]; cmd.Flags().Changed("reset") && !known {
				return fmt.Errorf(`nothing is known of the model %.80q; "tenon threshold" lists those that have a threshold`,
					reset)
			}
			if reset != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "Forgetting the calibration of %s and all that was learnt of it.\n",
					program.Printable(reset))
				return file.Change(reset, func(m *entropy.Model) { *m = entropy.Model{} })
			}
			dir, _ := os.Getwd() // without one, the user's own settings hold
			project, err := app.Settings.For(dir)
			if err != nil {
				return err
			}
			var text string
			for _, name := range slices.Sorted(maps.Keys(models)) {
				text += describeThreshold(name, models[name], project.EntropyGate) + "\n"
			}
			text += fmt.Sprintf("Any other model: %s, at %.2f bits. \"tenon calibrate\" fits one.\n",
				onOrOff(project.EntropyGate, false), entropy.DefaultBits)
			_, err = io.WriteString(cmd.OutOrStdout(), program.Printable(text))
			return err
		}),
	}
	cmd.Flags().StringVar(&reset, "reset", "", "forget what was learnt of this `MODEL`")
	return cmd
}

func onOrOff(set *bool, helped bool) string {
	switch {
	case set != nil && *set:
		return "on by your settings"
	case set != nil:
		return "off by your settings"
	case helped:
		return "on by its calibration"
	}
	return "off"
}

func describeThreshold(name string, m entropy.Model, set *bool) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	var spark strings.Builder
	for _, bits := range m.Trail {
		bits = min(max(bits, entropy.LeastBits), entropy.MostBits)
		height := math.Log(bits/entropy.LeastBits) / math.Log(entropy.MostBits/entropy.LeastBits)
		spark.WriteRune(levels[int(math.Round(height*float64(len(levels)-1)))])
	}
	rate := func(n, of int) string {
		if of == 0 {
			return "none yet"
		}
		return fmt.Sprintf("%d of %d (%d%%)", n, of, 100*n/of)
	}
	asked := m.Feedback[event.Confirmed] + m.Feedback[event.Corrected]
	passed := m.Feedback[event.Passed]
	return fmt.Sprintf("%s: %s, at %.2f bits  %s\n", name, onOrOff(set, m.Helped), m.Bits(), spark.String()) +
		"  Steps asked about:       " + rate(asked, asked+passed) + "\n" +
		"  Its first choice right:  " + rate(m.Feedback[event.Confirmed], asked) + "\n" +
		"  Let through and undone:  " + rate(m.Feedback[event.Undone], passed) + "\n"
}
