# The part "code": scripted turns with real language servers. parts.sh reads this file.
#
# shellcheck shell=bash disable=SC2016,SC2154,SC2329 # as in parts.sh, which sets the variables

# play NAME FOLDER PORT runs the calls on stdin as one turn, a call to a step. NAME.json gets what the model was told of each.
play() {
	cat >"$1.script.json"
	: >requests.jsonl
	relay "$3" -stepwise -script "$1.script.json"
	env --chdir="$2" TENON_MODEL=openai/script OPENAI_BASE_URL="http://127.0.0.1:$3/v1" \
		"$bin/tenon" run --mode auto --allow write:git_commit "Go ahead." >"$1.txt" 2>"$1.log"
	jq --slurp '[last.messages[] | select(.role == "tool").content]' requests.jsonl >"$1.json"
}

code_go() {
	clone
	git -C "$repo" config user.name e2e
	git -C "$repo" config user.email e2e@example.invalid
	local file=internal/markdown/markdown.go line
	line=$(grep -n '^func Code(' "$repo/$file" | cut -d: -f1)
	# The first six calls may run out of time while gopls loads the repository. Each spells the path
	# anew, or the loop guard would stop the turn where they all get one answer.
	jq -n --arg path $file --argjson line "$line" '[
		(range(1; 7) | {name: "diagnostics", args: {path: ("./" * . + $path)}}),
		{name: "symbols", args: {op: "references", $path, $line, name: "Code"}},
		{name: "diagnostics", args: {$path}},
		{name: "edit_file", args: {$path, old_text: "func Code(", new_text: "func Span("}},
		{name: "run_command", args: {command: "go build ./core/builtin", timeout_seconds: 600}},
		{name: "edit_file", args: {$path, old_text: "func Span(", new_text: "func Code(s string) string { return span(s) }\n\nfunc span("}},
		{name: "run_command", args: {command: "go test ./internal/markdown && go build ./core/builtin", timeout_seconds: 600}},
		{name: "git_commit", args: {message: "Split Code in two", paths: [$path]}}
	]' | play go "$repo" 8080

	jq '.[5:]' go.json >loaded.json
	check "gopls finds the callers in other packages" '.[1] | test("core/builtin/glob.go:\\d+:\\d+: .*markdown.Code")' loaded.json
	check "the file starts with no error" '.[2] | startswith("No errors")' loaded.json
	check "the edit's result says that it broke them" '.[3] | test("New errors, from gopls:\n.*: error: undefined: markdown.Code")' loaded.json
	check "the compiler agrees" '.[4] | contains("undefined: markdown.Code")' loaded.json
	check "the mending edit is checked, and brings no error" '.[5] | startswith("Edited") and (test("New errors|Not checked") | not)' loaded.json
	check "the tests pass" '.[6] | test("^ok ") and (contains("exit code") | not)' loaded.json
	check "the commit holds that file alone" -n --arg got "$(git -C "$repo" show --name-only --format=%s)" --arg path $file '$got == "Split Code in two\n\n" + $path'
	check "gopls wrote nothing in the repository or the home folder" -n --arg got "$(git -C "$repo" status --short --ignored && find "$HOME" -ipath '*gopls*')" '$got == "?? sample.py\n?? untracked.txt"'
}

# code_language NAME PORT LIBRARY USER plays one script in a small project. The library has a BOM, and defines
# "greet" on line 1. The user has CRLF, calls it on line 3 after an emoji, and has an old error on line 4.
code_language() {
	local at column
	at=$(sed -n 3p "$1 100%/$4") at=${at%%greet*} column=$((${#at} + 1))
	echo TOKEN=none >"$1 100%/.env" # beside a secret, the sandbox must still show new files
	jq -n --arg lib "$3" --arg path "$4" '[
		{name: "diagnostics", args: {$path}},
		{name: "symbols", args: {op: "definition", $path, line: 3, name: "greet"}},
		{name: "symbols", args: {op: "references", path: $lib, line: 1, name: "greet"}},
		{name: "symbols", args: {op: "outline", path: $lib}},
		{name: "edit_file", args: {$path, old_text: "greet(7)", new_text: "greet(nowhere)"}},
		{name: "edit_file", args: {$path, old_text: "nowhere", new_text: "7"}},
		{name: "run_command", args: {command: "sed -i s/greet/hello/ \($lib)"}},
		{name: "diagnostics", args: {$path}},
		{name: "run_command", args: {command: "sed -i s/hello/greet/ \($lib)"}},
		{name: "move_file", args: {from: $lib, to: "away/\($lib)"}}
	]' | play "$1" "$1 100%" "$2"

	local json=(--arg lib "$3" --arg path "$4" --argjson column "$column" --argjson defined "$(($(sed -n '1s/^\xef\xbb\xbf\(.*\)greet.*/\1/p' "$1 100%/away/$3" | wc -m)))" "$1.json")
	check "$1: the old error is found" '.[0] | contains($path + ":4:") and (contains("greet") | not)' "${json[@]}"
	check "$1: the definition is found from behind an emoji, and a BOM is no column" '.[1] | startswith("\($lib):1:\($defined): ")' "${json[@]}"
	check "$1: the reference's column counts characters" '.[2] | contains("\($path):3:\($column): ")' "${json[@]}"
	check "$1: the outline has the function" '.[3] | test("^1\tfunction greet")' "${json[@]}"
	check "$1: an edit is told its own error alone" '.[4] | split("\n")[2:] | length == 1 and (.[0] | startswith("\($path):3:\($column + 6): error: "))' "${json[@]}"
	check "$1: the mending edit is told nothing" '.[5] | startswith("Edited") and (contains("\n") | not)' "${json[@]}"
	check "$1: a command's change is seen" '.[7] | test("error: .*greet")' "${json[@]}"
	check "$1: a move is told what it broke" '.[9] | contains("New errors") and contains($path + ":")' "${json[@]}"
}

part_code() {
	export GOMODCACHE=$gomodcache GOCACHE=$gocache GOFLAGS='-trimpath -buildvcs=false' GOPROXY=off CGO_ENABLED=0
	go telemetry off
	mkdir {python,typescript}' 100%'

	printf '\xef\xbb\xbfdef greet(n: int) -> int:\n    return n\n' >'python 100%/lib.py'
	printf '%s\r\n' 'from lib import greet' '' 'pair = ("😀😀", greet(7))' 'old: int = "text"' >'python 100%/-a %41.py'
	code_language python 8081 lib.py '-a %41.py'

	printf '\xef\xbb\xbfexport function greet(n: number) { return n }\n' >'typescript 100%/lib.ts'
	printf '%s\r\n' 'import { greet } from "./lib"' '' 'export const pair = ["😀😀", greet(7)]' 'export const old: number = "text"' >'typescript 100%/-a %41.ts'
	echo '{}' >'typescript 100%/tsconfig.json'
	code_language typescript 8082 lib.ts '-a %41.ts'

	code_go
}
