package fake

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// newerMethods are taken from the SDK's unstable part. All but forking have become stable since it was released.
var newerMethods = []string{"session/fork", "session/set_title", "auth/status", "auth/status_update"}

// newerUpdates have become stable too. An editor may be sent each only if it has offered the capability that is named.
var newerUpdates = map[string]string{
	"plan_update": "plan", "plan_removed": "plan", "subagent_update": "subagents", "session_message": "subagents",
	"notice": "session", "compaction_update": "session",
}

// acpSchemas compiles, from the files that ship in the SDK's module, the schema of each message by its method.
// A response's key ends in " response", and that of the newer updates is "newer session/update".
var acpSchemas = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	dir, err := sdkDir()
	if err != nil {
		return nil, err
	}
	schemas, compiler := map[string]*jsonschema.Schema{}, jsonschema.NewCompiler()
	for _, file := range []string{"schema.json", "schema.unstable.json"} {
		data, err := os.ReadFile(filepath.Join(dir, "schema", file))
		if err != nil {
			return nil, err
		}
		doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		definitions := doc.(map[string]any)["$defs"].(map[string]any)
		if err := compiler.AddResource(file, map[string]any{"$defs": definitions}); err != nil {
			return nil, err
		}
		for name, definition := range definitions {
			method, _ := definition.(map[string]any)["x-method"].(string)
			stable := file == "schema.json"
			if !stable && method == "session/update" {
				method = "newer " + method
			} else if method == "" || !stable && !slices.Contains(newerMethods, method) {
				continue
			}
			if strings.HasSuffix(name, "Response") {
				method += " response"
			}
			schemas[method], err = compiler.Compile(file + "#/$defs/" + name)
			if err != nil {
				return nil, err
			}
		}
	}
	return schemas, nil
})

// sdkDir finds the SDK's module. A test that runs where there is no Go, as under Wine, is told by a variable.
func sdkDir() (string, error) {
	if dir := os.Getenv("TENON_TEST_ACP_SDK"); dir != "" {
		return dir, nil
	}
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output()
	return strings.TrimSpace(string(dir)), err
}

func (e *Editor) checkSchema() {
	schemas, err := acpSchemas()
	if err != nil {
		e.T.Fatalf("the ACP schema: %v", err)
	}
	for _, m := range e.Sent() {
		key, body := m.Method, m.Params
		if m.Error != nil {
			continue
		}
		if key == "" {
			key, body = e.methods[*m.ID]+" response", m.Result
		}
		if key == "_session/steering response" || key == "_session/changes response" { // an extension has no schema
			continue
		}
		var notification struct{ Update Update }
		_ = json.Unmarshal(body, &notification)
		if e.opts.Capabilities[newerUpdates[notification.Update.Get("sessionUpdate")]] != nil {
			key = "newer " + key
		}
		if schemas[key] == nil {
			e.T.Errorf("ACP has no message %q", key)
			continue
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
		if err == nil {
			err = schemas[key].Validate(value)
		}
		if err != nil {
			e.T.Errorf("%s breaks the ACP schema: %.500s\n%.1000v", key, body, err.Error())
		}
	}
}
