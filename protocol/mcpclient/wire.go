package mcpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/tenon/tenon/protocol/internal/schema"
)

// cancelTimeout bounds the wait for a server to take a cancellation.
const cancelTimeout = time.Second

// emptyCursor stands for the cursor "" inside mcp-go, which takes that for none.
const emptyCursor = "tenon:empty-cursor"

// callMethods are the requests that a call makes, and that the user can cancel.
var callMethods = []mcp.MCPMethod{mcp.MethodToolsCall, mcp.MethodPromptsGet, mcp.MethodResourcesRead}

// errNoSession says that a request was turned away, and so had no effect.
var errNoSession = errors.New("it answered 404, as for a session that has ended")

// pipeWire is mcp-go's stdio transport, whose writes would outlast their context.
type pipeWire struct{ *transport.Stdio }

func newPipeWire(in io.Reader, out io.WriteCloser, opts Options) pipeWire {
	wire := transport.NewIO(in, out, nil)
	transport.WithCommandLogger(opts.transportLog())(wire)
	return pipeWire{wire}
}

func (w pipeWire) SendRequest(ctx context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	var resp *transport.JSONRPCResponse
	done := make(chan error, 1)
	go func() {
		var err error
		resp, err = w.Stdio.SendRequest(ctx, withCursor(req))
		done <- err
	}()
	select {
	case err := <-done:
		return mend(req, resp, err)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// httpWire is mcp-go's Streamable HTTP transport, which cancels by hanging up.
// To a server with sessions that is only a broken connection, and the call goes on.
type httpWire struct{ *transport.StreamableHTTP }

func (w httpWire) SendRequest(ctx context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	resp, err := w.StreamableHTTP.SendRequest(ctx, withCursor(req))
	// Only its words tell a 404 for the request from one for the rest of its answer.
	if errors.Is(err, transport.ErrSessionTerminated) && strings.HasPrefix(err.Error(), "failed to send request") {
		return nil, errNoSession
	}
	cancelled := err != nil && ctx.Err() != nil
	if cancelled && slices.Contains(callMethods, mcp.MCPMethod(req.Method)) && w.GetSessionId() != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer cancel()
		note := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
		note.Method = string(mcp.MethodNotificationCancelled)
		note.Params.AdditionalFields = map[string]any{"requestId": req.ID}
		_ = w.SendNotification(ctx, note) // the outcome is unknown either way
	}
	return mend(req, resp, err)
}

// withCursor puts "" back in the place of emptyCursor.
func withCursor(req transport.JSONRPCRequest) transport.JSONRPCRequest {
	if strings.HasSuffix(req.Method, "/list") {
		if params, _ := json.Marshal(req.Params); bytes.Contains(params, []byte(emptyCursor)) {
			req.Params = json.RawMessage(bytes.Replace(params, []byte(emptyCursor), nil, 1))
		}
	}
	return req
}

// mend rewrites each item of a list or piece of content that mcp-go cannot decode, since it
// would refuse the whole list or result for it.
func mend(
	req transport.JSONRPCRequest, resp *transport.JSONRPCResponse, err error,
) (*transport.JSONRPCResponse, error) {
	if err != nil || resp == nil || resp.Error != nil {
		return resp, err
	}
	switch mcp.MCPMethod(req.Method) {
	case mcp.MethodToolsList:
		resp.Result, err = rewrite(resp.Result, "tools", mendTool)
	case mcp.MethodPromptsList:
		resp.Result, err = rewrite(resp.Result, "prompts", ifDecodable[mcp.Prompt])
	case mcp.MethodResourcesList:
		resp.Result, err = rewrite(resp.Result, "resources", ifDecodable[mcp.Resource])
	case mcp.MethodResourcesTemplatesList:
		resp.Result, err = rewrite(resp.Result, "resourceTemplates", ifDecodable[mcp.ResourceTemplate])
	case mcp.MethodToolsCall:
		resp.Result, err = rewrite(resp.Result, "content", mendContent)
		if err == nil {
			_, err = mcp.ParseCallToolResult(&resp.Result)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("what it sent for %s does not fit the protocol: %w", req.Method, err)
	}
	return resp, nil
}

// rewrite passes each item of one list in a result through f. A nil drops it. It keeps an empty cursor too.
func rewrite(result json.RawMessage, key string, f func(json.RawMessage) any) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	isObject := json.Unmarshal(result, &fields) == nil && fields != nil
	if !isObject || fields[key] != nil && json.Unmarshal(fields[key], &items) != nil {
		return nil, errors.New("it has no list of " + key)
	}
	mended := []any{}
	for _, item := range items {
		if item := f(item); item != nil {
			mended = append(mended, item)
		}
	}
	fields[key], _ = json.Marshal(mended) // it was decoded from JSON
	if string(fields["nextCursor"]) == `""` {
		fields["nextCursor"] = json.RawMessage(`"` + emptyCursor + `"`)
	}
	return json.Marshal(fields)
}

// mendTool keeps what tenon uses of a tool. With no schema, the server checks the arguments.
func mendTool(raw json.RawMessage) any {
	var t struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"inputSchema,omitempty"`
	}
	_ = json.Unmarshal(raw, &t) // a field of the wrong type stays empty
	if t.Name == "" {
		return nil
	}
	t.Schema = schema.Mend(t.Schema)
	if json.Unmarshal(t.Schema, new(mcp.ToolInputSchema)) != nil {
		t.Schema = nil
	}
	return t
}

func ifDecodable[T any](raw json.RawMessage) any {
	if json.Unmarshal(raw, new(T)) != nil {
		return nil
	}
	return raw
}

func mendContent(raw json.RawMessage) any {
	if _, err := mcp.UnmarshalContent(raw); err != nil {
		return mcp.NewTextContent(string(raw))
	}
	return raw
}
