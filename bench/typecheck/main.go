// Command typecheck checks the types of packages, and of all that they import, for another
// system. It compiles nothing, where "go vet" would first compile every import.
//
// Usage: typecheck OS-ARCH PATTERN...
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// listed is a package as "go list" gives it.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string

	checked map[string]*types.Package
}

func (p listed) Import(path string) (*types.Package, error) {
	if found := p.checked[cmp.Or(p.ImportMap[path], path)]; found != nil {
		return found, nil
	}
	return nil, errors.New("go list did not name it")
}

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: typecheck OS-ARCH PATTERN...")
		os.Exit(2)
	}
	if err := check(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintf(os.Stderr, "typecheck for %s: %v\n", os.Args[1], err)
		os.Exit(1)
	}
}

func check(target string, patterns []string) error {
	system, arch, _ := strings.Cut(target, "-")
	list := exec.Command("go", append([]string{"list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap"}, patterns...)...)
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"), os.Stderr
	out, err := list.Output()
	if err != nil {
		return fmt.Errorf("go list: %w", err)
	}
	positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	// A package is listed after all that it imports.
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		p := listed{checked: checked}
		if err := packages.Decode(&p); err != nil {
			return err
		}
		if p.ImportPath == "unsafe" {
			continue
		}
		files := make([]*ast.File, len(p.GoFiles))
		for i, name := range p.GoFiles {
			if files[i], err = parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution); err != nil {
				return err
			}
		}
		config := types.Config{Importer: p, Sizes: types.SizesFor("gc", arch)}
		if checked[p.ImportPath], err = config.Check(p.ImportPath, positions, files, nil); err != nil {
			return err
		}
	}
	return nil
}
