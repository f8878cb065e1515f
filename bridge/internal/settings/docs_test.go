package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestTheDocsHaveEverySettingAndTheirExamplesLoad(t *testing.T) {
	paths, _ := filepath.Glob("../../../docs/*.md")
	var manual string
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		manual += string(text)
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(text, -1) {
			example := filepath.Join(t.TempDir(), "config.toml")
			if err := os.WriteFile(example, block[1], 0o600); err != nil {
				t.Fatal(err)
			} else if _, _, err := readFile(example); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	var check func(typ reflect.Type, table, in string)
	check = func(typ reflect.Type, table, in string) {
		for typ.Kind() == reflect.Map || typ.Kind() == reflect.Pointer {
			typ = typ.Elem()
		}
		for i := 0; typ.Kind() == reflect.Struct && i < typ.NumField(); i++ {
			if name := typ.Field(i).Tag.Get("toml"); name != "" && name != "-" {
				if !regexp.MustCompile("`\\[?" + name + "[`.\\] ]|\\b" + name + " += ").MatchString(in) {
					t.Errorf("the docs lack the setting %s", strings.TrimPrefix(table+"."+name, "."))
				}
				check(typ.Field(i).Type, name, manual)
			}
		}
	}
	reference, _ := os.ReadFile("../../../docs/settings.md")
	check(reflect.TypeFor[file](), "", string(reference))
}
