package cli

import (
	"fmt"
	"sort"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/protocol/provider"
)

func modelsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "models", Short: "List the models that your keys and local servers offer", Args: cobra.NoArgs,
		Long: "List the models of every provider that has its key, and of every local server that runs,\n" +
			"by the names that --model, TENON_MODEL and config.toml take.",
		Example: "  tenon models\n  tenon models | grep claude\n  OLLAMA_HOST=gpu-box tenon models",
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, _ []string) error {
			offered, problems := app.Models.Offered(cmd.Context())
			sort.Slice(offered, func(a, b int) bool { return offered[a].ID < offered[b].ID })
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "MODEL\tWINDOW\tUS$ A MILLION TOKENS, IN / OUT")
			for _, info := range offered {
				window, price := "unknown", "unknown"
				if info.Window > 0 {
					window = fmt.Sprint(info.Window)
				}
				if info.Price != nil {
					price = fmt.Sprintf("%.4g / %.4g", info.Price.Input, info.Price.Output)
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", program.Printable(info.ID), window, price)
			}
			fmt.Fprintln(table, provider.Offline+"\t-\t0 / 0")
			err := table.Flush()
			notes := screen{out: cmd.ErrOrStderr()}
			for _, problem := range problems {
				notes.line(app.Settings.Secrets.Mask(problem))
			}
			return err
		}),
	}
}
