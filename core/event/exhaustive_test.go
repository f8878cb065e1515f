package event

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// parseCore parses the source of core and its packages, without their tests.
func parseCore(t *testing.T, set *token.FileSet) (files []*ast.File) {
	err := fs.WalkDir(os.DirFS(".."), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(set, filepath.Join("..", path), nil, parser.ParseComments)
		files = append(files, file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// recordTypes finds the types of this package that have a Type method, with the name that each returns.
func recordTypes(files []*ast.File) map[string]string {
	types := map[string]string{}
	for _, file := range files {
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && file.Name.Name == "event" && f.Name.Name == "Type" {
				stored := f.Body.List[0].(*ast.ReturnStmt).Results[0].(*ast.BasicLit).Value
				types[f.Recv.List[0].Type.(*ast.Ident).Name] = strings.Trim(stored, `"`)
			}
		}
	}
	return types
}

func TestEveryTypeOfRecordIsHandledWhereverItMustBe(t *testing.T) {
	set := token.NewFileSet()
	files := parseCore(t, set)
	types := recordTypes(files)
	page, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	for name, stored := range types {
		if body, _ := Decode(stored, []byte("{}")); body == nil || body.Type() != stored {
			t.Errorf("types.go: decoders lacks %s", name)
		}
		if !strings.Contains(string(page), "`"+stored+"`") {
			t.Errorf("core/event/README.md lacks `%s`", stored)
		}
	}

	marked := 0
	for _, file := range files {
		lines := map[int]bool{}
		for _, comment := range file.Comments {
			lines[set.Position(comment.Pos()).Line] = strings.HasPrefix(comment.Text(), "every type of record")
		}
		for node := range ast.Preorder(file) {
			s, ok := node.(*ast.TypeSwitchStmt)
			if !ok || !lines[set.Position(s.Pos()).Line] {
				continue
			}
			marked++
			handled := casesOf(s)
			for name := range types {
				if !handled[name] {
					t.Errorf("%s: this switch lacks event.%s", set.Position(s.Pos()), name)
				}
			}
		}
	}
	if marked < 3 {
		t.Errorf("%d switches are marked; the machine, the transcript and the import each have one", marked)
	}
}

func casesOf(s *ast.TypeSwitchStmt) map[string]bool {
	names := map[string]bool{}
	for _, clause := range s.Body.List {
		for _, expr := range clause.(*ast.CaseClause).List {
			if selector, ok := expr.(*ast.SelectorExpr); ok {
				names[selector.Sel.Name] = true
			}
		}
	}
	return names
}
