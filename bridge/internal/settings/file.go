package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// maxFile is the size in bytes of the largest settings file.
const maxFile = 1 << 20

type file struct {
	Model    string                `toml:"model"`
	Mode     string                `toml:"mode"`
	Effort   string                `toml:"effort"`
	MaxSteps int                   `toml:"max_steps"`
	Allow    []string              `toml:"allow"`
	Models   map[string]ModelFacts `toml:"models"`
	Servers  map[string]MCPServer  `toml:"mcp_servers"`
}

// ModelFacts is what the user says of a model. Prices are US dollars a million tokens.
type ModelFacts struct {
	Window      int     `toml:"window"`
	InputPrice  float64 `toml:"input_price"`
	OutputPrice float64 `toml:"output_price"`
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
	case errors.Is(err, fs.ErrNotExist):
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

func readFile(path string) (f file, err error) {
	data, err := readSmall(path)
	if err != nil || data == nil {
		return f, err
	}
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&f)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return f, fmt.Errorf("%s, line %d: there is no setting %q; check its spelling and the table that it is under", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return f, fmt.Errorf("%s, line %d: %w; mend that line", path, line, bad)
	} else if err != nil {
		return f, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}
