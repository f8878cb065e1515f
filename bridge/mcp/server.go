package mcp

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"path/filepath"

	sdk "github.com/mark3labs/mcp-go/mcp"
	sdkserver "github.com/mark3labs/mcp-go/server"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/version"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/protocol/stdio"
)

type server struct {
	sdk       *sdkserver.MCPServer
	log       *slog.Logger
	workspace *tool.Workspace
}

func newServer(s *settings.Settings, log *slog.Logger, roots []string) (*server, error) {
	folders := s.Folders()
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		abs, err := filepath.Abs(root)
		if err != nil {
			return nil, err
		}
		folders.Roots = append(folders.Roots, abs)
	}
	j, err := jail.New(folders)
	if err != nil {
		return nil, err
	}
	srv := &server{
		sdk: sdkserver.NewMCPServer("tenon", version.Number, sdkserver.WithToolCapabilities(false)), log: log,
		workspace: &tool.Workspace{Jail: j, Secrets: s.Secrets, Environ: s.Environ, Seen: func(string) string { return "" }},
	}
	for _, t := range builtin.Tools() {
		if t.Risk == permissions.Read && !t.Interactive {
			srv.sdk.AddTool(sdk.Tool{
				Name: t.Name, Title: t.Title, Description: t.Description, RawInputSchema: t.Schema,
				Annotations: sdk.ToolAnnotation{Title: t.Title, ReadOnlyHint: new(true), DestructiveHint: new(false), IdempotentHint: new(true), OpenWorldHint: new(false)},
			}, func(ctx context.Context, req sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return srv.result(srv.call(ctx, t, req)), nil
			})
		}
	}
	return srv, nil
}

func (s *server) serve(ctx context.Context, in io.Reader, out io.Writer) {
	stdio.New(out, s.log).Serve(ctx, in, func(r *stdio.Request) {
		r.Go(func() {
			switch response := s.sdk.HandleMessage(ctx, r.Raw).(type) {
			case sdk.JSONRPCResponse:
				r.Reply(response.Result, nil)
			case sdk.JSONRPCError:
				r.Reply(nil, stdio.Errorf(response.Error.Code, "%s", response.Error.Message))
			}
		})
	}, func() {})
}

func (s *server) call(ctx context.Context, t *tool.Tool, req sdk.CallToolRequest) (tool.Result, error) {
	args, err := json.Marshal(req.GetArguments())
	if err != nil {
		return tool.Result{}, err
	}
	plan, err := t.Prepare(ctx, s.workspace, args)
	if err != nil {
		return tool.Result{}, err
	}
	if d := permissions.Decide(permissions.Policy{Mode: permissions.ModeAsk, Unattended: true}, plan.Action.Action); d.Verdict != permissions.Allow {
		return tool.Result{}, errors.New("refused: " + d.Reason)
	}
	return plan.Run(ctx, func(string) {})
}

func (s *server) result(got tool.Result, err error) *sdk.CallToolResult {
	if err != nil {
		return sdk.NewToolResultError(s.workspace.Secrets.Mask(err.Error()))
	}
	result := sdk.NewToolResultText(s.workspace.Secrets.Mask(got.Text))
	for _, image := range got.Images {
		result.Content = append(result.Content, sdk.NewImageContent(base64.StdEncoding.EncodeToString(image.Data), image.MIME))
	}
	return result
}
