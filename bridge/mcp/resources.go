package mcp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/mark3labs/mcp-go/mcp"
	sdkserver "github.com/mark3labs/mcp-go/server"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fileuri"
	"github.com/tenon/tenon/permissions"
)

// maxResource is the size in bytes of the largest file that is given whole.
const maxResource = 4 << 20

// readResource gives a whole file, through the gate that read_file passes.
func (s *server) readResource(ctx context.Context, req sdk.ReadResourceRequest) ([]sdk.ResourceContents, error) {
	uri := req.Params.URI
	path, _, ok := fileuri.Parse(uri)
	if !ok {
		return nil, errors.New("it is no URI of a local file; write it as file:///absolute/path")
	}
	scope, err := s.scope(ctx)
	if err != nil {
		return nil, err
	}
	place, err := scope.ws.Jail.Resolve(path)
	if err != nil {
		return nil, err
	}
	action := permissions.Action{Tool: "read_file", Risk: permissions.Read, Paths: []permissions.Path{place.Path}}
	if d := permissions.Decide(scope.policy, action); d.Verdict != permissions.Allow {
		return nil, refusal(action, d)
	}
	file, err := tool.ReadDisk(place)
	switch {
	case err != nil:
		return nil, err
	case !file.Exists:
		modern := sdk.IsModernProtocol(sdkserver.RequestProtocolVersion(ctx))
		return nil, sdkserver.NewHandlerError(notFound{place.Short, modern})
	case len(file.Data) > maxResource:
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a resource; use read_file, which pages", place.Short,
			maxResource>>20)
	}
	if text, err := file.Text(); err == nil {
		contents := sdk.TextResourceContents{URI: uri, MIMEType: "text/plain", Text: s.settings.Secrets.Mask(text)}
		return []sdk.ResourceContents{contents}, nil
	}
	// Without its NULs, a secret in UTF-16 shows too.
	raw := string(file.Data) + "\n" + strings.ReplaceAll(string(file.Data), "\x00", "")
	if s.settings.Secrets.Mask(raw) != raw {
		return nil, fmt.Errorf("%s is binary and holds a secret, which cannot be masked in it", place.Short)
	}
	blob := base64.StdEncoding.EncodeToString(file.Data)
	contents := sdk.BlobResourceContents{URI: uri, MIMEType: http.DetectContentType(file.Data), Blob: blob}
	return []sdk.ResourceContents{contents}, nil
}

// notFound has the code that the request's version gives it. The SDK would call it an internal error.
type notFound struct {
	name   string
	modern bool
}

func (e notFound) Error() string {
	return e.name + ": there is no such file; find the right name with glob"
}

func (e notFound) JSONRPCError() sdk.JSONRPCError {
	details := sdk.JSONRPCErrorDetails{Code: sdk.RESOURCE_NOT_FOUND, Message: e.Error()}
	if e.modern {
		details.Code = sdk.INVALID_PARAMS
	}
	return sdk.JSONRPCError{Error: details}
}
