package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/settings"
)

func trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use: "trust", Short: "Let this folder's .tenon/config.toml loosen the settings, until it changes", Args: cobra.NoArgs,
		Long: "Until it is trusted, a project's own file can only tighten your settings. Trusted, it can also allow calls, choose\n" +
			"the model, start MCP servers and run hooks, so read it first. Any change to the file ends the trust.",
		Example: "  tenon config          see what waits for trust\n  tenon trust\n  tenon trust --revoke",
		RunE: inProject(&settings.Flags{}, func(h *here, _ *cobra.Command, _ []string) (err error) {
			switch {
			case revoke:
				if err = h.Settings.Trust(h.dir, nil); err == nil {
					h.line(h.project.File + " can now only tighten the settings.")
				}
			case h.project.Content() == "":
				err = fmt.Errorf("there is nothing to trust: %s is missing or empty", h.project.File)
			default:
				if err = h.Settings.Trust(h.dir, h.project); err == nil {
					h.line(h.Settings.Secrets.Mask(strings.TrimSpace(h.project.Content())))
					for _, hook := range h.project.WrittenHooks() {
						h.line(h.Settings.Secrets.Mask(fmt.Sprintf("\nAt %v the hook %q will run as you, unasked and with no sandbox: %s", hook.Points(), hook.Name, hook.Command)))
					}
					h.line("\nTrusted " + h.project.File + ` with this content. "tenon trust --revoke" takes that back.`)
				}
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	return cmd
}
