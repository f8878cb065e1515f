package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/bridge/mcp"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/protocol/mcpclient"
	"github.com/tenon/tenon/protocol/mcpclient/oauth"
)

// mcpCommand serves when it stands alone. Its subcommands are about the servers that tenon uses.
func mcpCommand() *cobra.Command {
	cmd := mcp.Command()
	cmd.Short = "Lend the read-only tools to an MCP client; or list the servers in use, and sign in"
	cmd.Example += "\n  tenon mcp list                             show the servers that tenon uses"
	cmd.AddCommand(&cobra.Command{
		Use: "list [NAME]", Short: "Start this folder's MCP servers, and show their state and tools",
		Args: cobra.MaximumNArgs(1), Example: "  tenon mcp list\n  tenon mcp list tracker",
		RunE: inProject(&settings.Flags{}, listServers),
	}, &cobra.Command{
		Use: "login NAME", Short: "Sign in to a remote MCP server", Args: cobra.ExactArgs(1),
		Long: "Sign in to a remote MCP server in the browser. If that runs on another machine, paste the address at " +
			"which it ends up. For a server that only your editor knows, give its URL in place of a name.",
		Example: "  tenon mcp login tracker\n  tenon mcp login https://tracker.example.com/mcp",
		RunE:    inProject(&settings.Flags{}, loginToServer),
	}, &cobra.Command{
		Use: "logout NAME", Short: "Forget the login to an MCP server, given by name or URL", Args: cobra.ExactArgs(1),
		Example: "  tenon mcp logout tracker",
		RunE:    inProject(&settings.Flags{}, logoutOfServer),
	})
	return cmd
}

func listServers(h *here, cmd *cobra.Command, args []string) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	h.warnOfUntrusted(cmd)
	servers := h.Servers(h.project, nil)
	var name string
	if len(args) > 0 {
		server, err := h.server(args[0])
		if err != nil {
			return err
		}
		servers = []mcpclient.Server{server}
		name = server.Name
	}
	set := h.Tools()
	defer set.Close()
	set.Start(h.dir, servers)
	text, err := set.Describe(ctx, name)
	if err != nil {
		return err
	}
	for line := range strings.Lines(h.Settings.Secrets.Mask(text)) {
		fmt.Fprintln(cmd.OutOrStdout(), program.Printable(strings.TrimSuffix(line, "\n")))
	}
	return nil
}

func (h *here) warnOfUntrusted(cmd *cobra.Command) {
	if warning := assemble.Untrusted(h.project); warning != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), program.Printable(warning))
	}
}

// server finds one of the settings by its name or URL. Any other URL is a server too, as an editor may pass it.
func (h *here) server(given string) (mcpclient.Server, error) {
	servers := h.Servers(h.project, nil)
	if server, ok := mcpclient.Named(servers, given); ok {
		return server, nil
	}
	var names []string
	for _, server := range servers {
		if server.URL != "" && server.URL == given {
			return server, nil
		}
		names = append(names, server.Name)
	}
	if u, err := url.Parse(given); err == nil && u.Host != "" {
		return mcpclient.Server{Name: u.Hostname(), URL: given}, nil
	}
	return mcpclient.Server{}, fmt.Errorf("no MCP server here is called %.80q (in use: %s); a project's own wait for "+
		`"tenon trust", and one that your editor passes goes by its URL`, given, cmp.Or(strings.Join(names, ", "), "none"))
}

func loginToServer(h *here, cmd *cobra.Command, args []string) error {
	server, err := h.server(args[0])
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	out := cmd.OutOrStdout()
	login, err := mcpclient.BeginLogin(ctx, h.MCPOptions(), server)
	if err == nil {
		fmt.Fprintf(out, "Open this address to sign in:\n\n%s\n\nIf the browser runs on another machine, it ends on a "+
			"page that cannot be loaded. Paste that page's address here.\n", login.URL)
		openInBrowser(login.URL, h.Environ())
		go readPasted(login, cmd.InOrStdin(), cmd.ErrOrStderr())
		err = login.Wait(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return program.Interrupted("interrupted; you are not signed in anew")
	case err != nil:
		return fmt.Errorf("MCP server %q: %w", server.Name, err)
	}
	tools, err := mcpclient.Probe(ctx, h.MCPOptions(), h.dir, server)
	if err != nil {
		return fmt.Errorf("signed in, but MCP server %q cannot be used: %s",
			server.Name, h.Settings.Secrets.Mask(err.Error()))
	}
	fmt.Fprintf(out, "Signed in to %q, which has %s.\n", server.Name, phrase.Count(tools, "tool"))
	return nil
}

// readPasted ends with the input, and the browser may still answer after that.
func readPasted(login *oauth.Login, in io.Reader, complaints io.Writer) {
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		err := login.Paste(lines.Text())
		if err == nil {
			return
		}
		fmt.Fprintln(complaints, "tenon:", err)
	}
}

func logoutOfServer(h *here, cmd *cobra.Command, args []string) error {
	server, err := h.server(args[0])
	if err != nil {
		return err
	}
	account, err := server.Account(h.MCPOptions())
	if err != nil {
		return fmt.Errorf("MCP server %q: %w", server.Name, err)
	}
	wasSignedIn := account.Version() != ""
	revoked, err := account.Logout(cmd.Context())
	switch {
	case err != nil:
		return err
	case !wasSignedIn:
		fmt.Fprintf(cmd.OutOrStdout(), "You were not signed in to %q.\n", server.Name)
	case revoked:
		fmt.Fprintf(cmd.OutOrStdout(), "Signed out of %q. The tokens are deleted and revoked.\n", server.Name)
	default:
		fmt.Fprintf(cmd.OutOrStdout(), "Signed out of %q. The tokens are deleted, but it did not revoke them; "+
			"you can do so in your account there.\n", server.Name)
	}
	return nil
}
