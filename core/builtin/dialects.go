package builtin

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/core/tool"
)

// These are the arguments that models have learnt from Claude Code, Codex, Gemini CLI, opencode and pi.
// One belongs here only if it has a single meaning, and if taking it loses nothing that was asked for.
var (
	fileDialect = joined(
		names("path", "file_path", "filePath", "filepath", "filename", "file", "absolute_path", "notebook_path"),
		remarks,
	)
	folderDialect = joined(names("path", "dir_path", "directory", "dir"), remarks)
	remarks       = tool.Dialect{"description": tool.Ignored, "explanation": tool.Ignored}

	writeDialect = joined(fileDialect, names("content", "contents", "file_text"))
	moveDialect  = joined(
		names("from", "source", "src", "old_path"), names("to", "destination", "dest", "dst", "new_path"), remarks,
	)
	replacementDialect = joined(
		names("old_text", "old_string", "oldString", "old_str", "oldText"),
		names("new_text", "new_string", "newString", "new_str", "newText"),
		names("replace_all", "replaceAll", "allow_multiple"),
	)
	editDialect = joined(fileDialect, replacementDialect, tool.Dialect{
		"edits":       tool.Each("edits", replacementDialect),
		"instruction": tool.Ignored,
	})
	patchDialect = joined(names("patch", "input", "patchText", "patch_text"), remarks)

	globDialect = joined(folderDialect, names("pattern", "glob", "glob_pattern"))
	grepDialect = joined(
		fileDialect, folderDialect,
		names("pattern", "regex"),
		names("glob", "include", "include_pattern"),
		names("ignore_case", "-i", "ignoreCase", "case_insensitive"),
		tool.Dialect{
			"-A": widenContext, "-B": widenContext, "-C": widenContext, "context_lines": widenContext,
			"output_mode":    oneOf("output", grepOutputs),
			"output":         oneOf("output", grepOutputs),
			"type":           oneOf("glob", fileTypes),
			"case_sensitive": oneOf("ignore_case", map[string]any{"true": false, "false": true}),
			"multiline":      onlyIf("false"),
			"offset":         onlyIf("0"),
			"-n":             tool.Ignored, // lines always have their numbers
			"head_limit":     tool.Ignored, // a result has a limit of its own, and counts what it leaves out
		},
	)
	grepOutputs = map[string]any{"content": "lines", "files_with_matches": "files", "count": "count"}
	fileTypes   = map[string]any{
		"go": "*.go", "py": "*.{py,pyi}", "python": "*.{py,pyi}", "rust": "*.rs", "java": "*.java",
		"js": "*.{js,jsx,mjs,cjs,vue}", "ts": "*.{ts,tsx,mts,cts}", "json": "*.json", "yaml": "*.{yaml,yml}",
		"md": "*.{md,mdx,markdown}",
	}

	commandDialect = joined(
		remarks,
		names("workdir", "cwd", "directory", "dir_path", "working_directory"),
		names("background", "run_in_background", "is_background"),
		names("outside_sandbox", "dangerouslyDisableSandbox", "with_escalated_permissions"),
		tool.Dialect{
			"command": commandLine, "cmd": commandLine,
			"timeout": timeoutOfAnyUnit, "timeout_ms": timeoutInMilliseconds,
			"sandbox_permissions": oneOf("outside_sandbox", map[string]any{"require_escalated": true, "use_default": false}),
			"justification":       tool.Ignored,
		},
	)
	todoItems   = names("text", "content", "step", "description", "title")
	todoDialect = tool.Dialect{"todos": tool.Each("todos", todoItems), "plan": tool.Each("todos", todoItems)}
	// A model that gives only a description has put the task there, so that is not dropped.
	spawnDialect = joined(names("type", "subagent_type", "agent_type"), names("task", "prompt"), tool.Dialect{
		"description": func(_ any, args map[string]any) bool { return args["task"] != nil || args["prompt"] != nil },
	})
)

// names gives one argument other names.
func names(own string, others ...string) tool.Dialect {
	dialect := tool.Dialect{}
	for _, other := range others {
		dialect[other] = tool.Means(own)
	}
	return dialect
}

func joined(dialects ...tool.Dialect) tool.Dialect {
	all := tool.Dialect{}
	for _, dialect := range dialects {
		maps.Copy(all, dialect)
	}
	return all
}

// oneOf takes the values that a table has our own for.
func oneOf(name string, values map[string]any) tool.Synonym {
	return func(value any, args map[string]any) bool {
		own, known := values[fmt.Sprint(value)]
		return known && tool.Means(name)(own, args)
	}
}

// onlyIf drops an argument that asks for what the tool does anyway.
func onlyIf(usual string) tool.Synonym {
	return func(value any, _ map[string]any) bool { return fmt.Sprint(value) == usual }
}

// widenContext gives both sides of a match the most lines that either was to have.
func widenContext(value any, args map[string]any) bool {
	lines, err := strconv.Atoi(fmt.Sprint(value))
	if err != nil {
		return false
	}
	given, _ := strconv.Atoi(fmt.Sprint(args["context"])) // 0 if there is none
	args["context"] = max(lines, given)
	return true
}

// timeoutOfAnyUnit takes a timeout that some agents count in seconds and others in milliseconds, if it is sensible in
// only one of those, or names its unit.
func timeoutOfAnyUnit(value any, args map[string]any) bool {
	if duration, err := time.ParseDuration(fmt.Sprint(value)); err == nil {
		return setTimeout(duration.Seconds(), args)
	}
	n, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	switch {
	case err != nil:
		return false
	case n < 1000:
		return setTimeout(n, args)
	case n > maxCommandSeconds || math.Mod(n, 1000) == 0:
		return setTimeout(n/1000, args)
	}
	return false
}

func timeoutInMilliseconds(value any, args map[string]any) bool {
	n, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	return err == nil && setTimeout(n/1000, args)
}

func setTimeout(seconds float64, args map[string]any) bool {
	whole := strconv.FormatFloat(math.Ceil(seconds), 'f', 0, 64)
	return tool.Means("timeout_seconds")(json.Number(whole), args)
}

var bareWord = regexp.MustCompile(`^[\w./:@,+-]+$`)

// commandLine also takes a command as the list of its words.
func commandLine(value any, args map[string]any) bool {
	list, isList := value.([]any)
	if !isList {
		return tool.Means("command")(value, args)
	}
	// Several lines of shell are no list of words.
	if len(list) == 0 || !bareWord.MatchString(fmt.Sprint(list[0])) || slices.ContainsFunc(list, isOperator) {
		return false
	}
	words := make([]string, len(list))
	for i, item := range list {
		word, ok := item.(string)
		if !ok {
			return false
		}
		words[i] = word
		if !bareWord.MatchString(word) {
			// The quoting has no backslash, with which patch.InCommand would not take the word as plain text.
			words[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return tool.Means("command")(strings.Join(words, " "), args)
}

// isOperator reports whether a word is one that its writer may have meant for a shell.
func isOperator(word any) bool {
	return slices.Contains([]string{"|", "||", "&&", ">", ">>", "<", "2>&1"}, fmt.Sprint(word))
}
