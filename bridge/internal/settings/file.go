package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// maxFile is the size in bytes of the largest settings file.
const maxFile = 1 << 20

type file struct {
	Model     any                      `toml:"model"` // a name, or a list of them
	Retries   *int                     `toml:"retries"`
	Providers map[string]providerEntry `toml:"providers"`
	Mode      string                   `toml:"mode"`
	Effort    string                   `toml:"effort"`
	MaxSteps  int                      `toml:"max_steps"`
	Allow     []string                 `toml:"allow"`
	Ask       []string                 `toml:"ask"`
	Deny      []string                 `toml:"deny"`
	Models    map[string]ModelFacts    `toml:"models"`
	Servers   map[string]MCPServer     `toml:"mcp_servers"`
	Sandbox   struct {
		Kind     string   `toml:"kind"`
		Network  *bool    `toml:"network"`
		Read     []string `toml:"read"`
		Write    []string `toml:"write"`
		MemoryMB int      `toml:"memory_mb"`
		Image    string   `toml:"image"`
	} `toml:"sandbox"`
}

// chain is the model setting as a list. Anything else in it gives an empty name.
func (f file) chain() (names []string) {
	list, isList := f.Model.([]any)
	if !isList && f.Model != nil {
		list = []any{f.Model}
	}
	for _, item := range list {
		name, _ := item.(string)
		names = append(names, name)
	}
	return names
}

func (f file) check() error {
	if slices.Contains(f.chain(), "") {
		return errors.New(`model must be a name such as "ollama/qwen3", or a list of names`)
	} else if f.Retries != nil && (*f.Retries < 0 || *f.Retries > 20) {
		return errors.New("retries must be from 0 to 20")
	}
	for name, entry := range f.Providers {
		if err := entry.check(name); err != nil {
			return err
		}
	}
	if f.MaxSteps < 0 {
		return fmt.Errorf("the step limit is %d; it must be 1 or more", f.MaxSteps)
	}
	_, err := permissions.ParseMode(cmp.Or(f.Mode, string(permissions.ModeAsk)))
	return cmp.Or(err, event.CheckEffort(f.Effort), f.addRules(&Project{}, "", ""))
}

// ModelFacts is what the user says of a model. Prices are US dollars a million tokens.
type ModelFacts struct {
	Window      int      `toml:"window"`
	MaxOutput   int      `toml:"max_output"`
	Vision      *bool    `toml:"vision"`
	InputPrice  *float64 `toml:"input_price"`
	OutputPrice float64  `toml:"output_price"`
	CachedPrice float64  `toml:"cached_price"`
}

// MCPServer is a server whose tools every session gets.
type MCPServer struct {
	Command  string            `toml:"command"`
	Args     []string          `toml:"args"`
	Env      map[string]string `toml:"env"`
	URL      string            `toml:"url"`
	Headers  map[string]string `toml:"headers"`
	ReadOnly []string          `toml:"read_only"`
}

// readSmall reads one of the user's small files. A missing one is empty.
func readSmall(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFile:
		return nil, fmt.Errorf("%s must be an ordinary file of at most %d MiB; move it away", path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, fmt.Errorf("%s is in UTF-16; save it as UTF-8", path)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

func readFile(path string) (f file, content []byte, err error) {
	if content, err = readSmall(path); err != nil || content == nil {
		return f, nil, err
	}
	err = toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(&f)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return f, nil, fmt.Errorf("%s, line %d: there is no setting %q; check its spelling and the table that it is under", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return f, nil, fmt.Errorf("%s, line %d: %w; mend that line", path, line, bad)
	} else if err = cmp.Or(err, f.check()); err != nil {
		return f, nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, content, nil
}
