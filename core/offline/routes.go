package offline

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/model"
)

// A tool is called if it scores at least sure, and lead more than the next.
const (
	sure = 3
	lead = 2
)

// candidate is a tool with its arguments filled from a request.
type candidate struct {
	tool  string
	args  map[string]string
	score int
	plain string // a request that means this and nothing else
}

// route is the ways to ask for a tool. Each named group of a form is an argument.
type route struct {
	tool  string
	plain string
	forms []form
}

type form struct {
	score int
	expr  string
}

// What an argument looks like: quoted or one word, and a word that looks like a file or a glob.
const (
	word     = `"[^"]+"|'[^']+'|\S+`
	fileWord = `"[^"]+"|'[^']+'|\S*\.\w+|\S*(?:Makefile|Dockerfile|LICENSE|README)`
	globWord = `\S*[*?]\S*`
	inFolder = `(?: (?:in|under) (?:the )?(?P<path>` + word + `)(?: folder| directory)?)?`
)

func routes() []route {
	return []route{
		{"read_file", "read {path}", []form{
			{5, `(?:read|cat) (?:the )?(?:file )?(?P<path>` + word + `)`},
			{5, `(?:show|open|print|view|display|what(?:'s| is) in)(?: me)? (?:the )?(?:contents? of |file )?(?P<path>` + fileWord + `)`},
			{5, `what does (?P<path>` + fileWord + `) (?:say|contain)`},
			{2, `(?:show|open|view|what(?:'s| is) in)(?: me)? (?P<path>` + word + `)`},
			{2, `(?P<path>` + fileWord + `)`},
		}},
		{"list_dir", "list {path}", []form{
			{6, `(?:which|what) files (?:are|do (?:we|i) have)(?: there)?(?: here| in (?:here|this \w+))?`},
			{5, `(?:which|what) files are(?: there)?` + inFolder},
			{6, `(?:ls|dir|what(?:'s| is) (?:in )?here|(?:list|show)(?: me)?(?: all)?(?: the)? files(?: here)?)` + inFolder},
			{4, `(?:ls|list)(?: (?:the )?(?:folder |directory )?(?P<path>[^*?\s]+|"[^"]+"))?`},
			{2, `(?:show|open|view|what(?:'s| is) in)(?: me)? (?P<path>` + word + `)`},
		}},
		{"glob", "find files named {pattern}", []form{
			{7, `(?:glob|(?:find|list|show)(?: all)?(?: the)? files? (?:named|called|matching)) (?P<pattern>` + word + `)` + inFolder},
			{5, `(?:find|list|locate|show)(?: all)?(?: the)? (?P<pattern>` + globWord + `)(?: files)?` + inFolder},
			{4, `(?:find|locate|where is) (?P<pattern>` + fileWord + `)` + inFolder},
			{2, `(?:find|locate) (?P<pattern>` + word + `)` + inFolder},
		}},
		{"grep", "search for {pattern}", []form{
			{5, `(?:search|grep|look)(?: for)? (?P<pattern>.+?)` + inFolder},
			{5, `(?:which|what|find) files (?:that )?(?:contains?|containing|mentions?) (?P<pattern>.+?)` + inFolder},
			{5, `where is (?P<pattern>` + word + `) (?:used|defined|mentioned)`},
			{2, `(?:find|where is) (?P<pattern>.+?)` + inFolder},
		}},
		{"write_file", "create {path} with {content}", []form{
			{5, `(?:create|make|write)(?: a| the)?(?: new)?(?: file)?(?: named| called)? (?P<path>` + word + `) (?:with|containing|saying|that says)(?: the)?(?: text| contents?)?:? (?P<content>.+)`},
			{4, `(?:write|put|save) (?P<content>.+) (?:to|in|into) (?P<path>` + fileWord + `)`},
			{4, `(?:create|touch)(?: an?| the)?(?: new| empty)?(?: file)? (?P<path>` + fileWord + `)(?P<content>)`},
		}},
		{"edit_file", "replace {old_text} with {new_text} in {path}", []form{
			{5, `(?:replace|change) (?P<old_text>.+?) (?:with|to|by) (?P<new_text>.+) in (?P<path>` + word + `)`},
			{5, `in (?P<path>` + fileWord + `),? (?:replace|change) (?P<old_text>.+?) (?:with|to|by) (?P<new_text>.+)`},
		}},
		{"run_command", "run {command}", []form{
			{5, `(?:run|execute|exec|\$)(?: the command)?:? (?P<command>.+)`},
			{2, `(?P<command>(?:go|git|make|npm|cargo|python3?|pytest|node)(?: .+)?)`},
		}},
	}
}

// rank scores the tools on offer against a request, the best first.
func rank(request string, tools []model.Tool) (found []candidate) {
	request, _, _ = strings.Cut(request, "\n\n<mention ")
	request = regexp.MustCompile(`\[@([^\]]+)\]`).ReplaceAllString(strings.TrimSpace(request), `"$1"`)
	for _, r := range routes() {
		if !slices.ContainsFunc(tools, func(t model.Tool) bool { return t.Name == r.tool }) {
			continue
		}
		var best candidate
		for _, f := range r.forms {
			if c, ok := r.fill(f, request); ok && c.score > best.score {
				best = c
			}
		}
		if best.score > 0 {
			found = append(found, best)
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return found
}

func (r route) fill(f form, request string) (candidate, bool) {
	re := regexp.MustCompile(`(?is)^(?:please |(?:can|could|would) you )*(?:` + f.expr + `)(?:,? please)?[?.!]?$`)
	m := re.FindStringSubmatch(request)
	if m == nil {
		return candidate{}, false
	}
	c := candidate{tool: r.tool, args: map[string]string{}, score: f.score, plain: r.plain}
	for i, name := range re.SubexpNames() {
		if name == "" || m[i] == "" && name != "content" {
			continue
		}
		c.plain = strings.Replace(c.plain, "{"+name+"}", m[i], 1)
		if c.args[name] = argument(r.tool, name, m[i]); name == "path" && !strings.Contains(r.plain, "{path}") {
			c.plain += " in " + m[i]
		}
	}
	return c, true
}

// argument turns the words of a request into the value that they stand for.
func argument(tool, name, words string) string {
	quotes := `"'` + "`"
	if name == "path" && filepath.Base(words) != "." && filepath.Base(words) != ".." {
		words = strings.TrimRight(words, ".?!,")
	} else if name == "command" {
		quotes = "`"
	}
	if n := len(words); n >= 2 && words[0] == words[n-1] && strings.Contains(quotes, words[:1]) {
		words = words[1 : n-1]
	}
	switch {
	case tool == "grep" && name == "pattern":
		return regexp.QuoteMeta(words)
	case name == "content" && words != "":
		return words + "\n"
	}
	return words
}
