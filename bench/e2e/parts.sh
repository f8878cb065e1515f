# The end-to-end checks. "run" calls one function of this file at a time, in an
# empty folder and fresh namespaces, so fixed ports and file names are safe.
#
# shellcheck shell=bash disable=SC2016,SC2329 # single quotes hold jq's variables; functions are called by name
set -Eeuo pipefail
: "${here:?}" "${cache:?}" "${bin:?}" "${gguf:?}" "${gocache:?}" "${gomodcache:?}"
trap 'echo "FAIL  parts.sh:$LINENO: $BASH_COMMAND" >&2' ERR
trap 'exit 130' INT

export TENON_HOME=$PWD/tenon TENON_MODEL=offline
repo=$PWD/repo
failures=0

# check CLAIM JQ-ARG... holds if jq prints exactly one value, true.
check() {
	if [[ $(jq "${@:2}" || echo error) == true ]]; then
		echo "ok    $1"
	else
		echo "FAIL  $1"
		failures=$((failures + 1))
	fi
}

# await CURL-ARG... waits until the server that was started last answers.
await() {
	until curl --silent --output /dev/null "$@"; do
		kill -0 $! 2>/dev/null || { echo "FAIL  the server for ${*: -1} ended; see its log" && exit 1; }
		sleep 0.2
	done
}

# relay PORT FLAG... serves a port, and adds tenon's requests to requests.jsonl.
relay() {
	"$cache/relay" -listen "127.0.0.1:$1" "${@:2}" >>requests.jsonl 2>>relay.log &
	await "127.0.0.1:$1"
}

clone() {
	git clone --quiet "$here/../.." "$repo"
	git -C "$repo" checkout --quiet --no-track -B e2e # the model is told the branch
	echo "a note that git does not track" >"$repo/untracked.txt"
	printf 'def greet():\n    return nowhere\n' >"$repo/sample.py" # for pyright, which is on the PATH
}

# convert WEIGHTS has Ollama turn a folder of safetensors into $gguf.
convert() {
	ollama serve >ollama.log 2>&1 &
	await 127.0.0.1:11434
	echo "FROM $1" >Modelfile
	ollama create e2e >create.log 2>&1
	mv "$(ollama show --modelfile e2e | sed -n 's/^FROM //p')" "$gguf"
}

# llamacpp TOKENS serves the model, with replies of at most so many tokens, behind a relay on port 8080.
llamacpp() {
	llama-server --model "$gguf" --alias e2e --port 8081 --offline --jinja --chat-template-file "$here/chat.jinja" \
		--ctx-size 8192 --parallel 1 --temp 0 --predict "$1" >llama.log 2>&1 &
	await --fail 127.0.0.1:8081/health
	relay 8080 -upstream http://127.0.0.1:8081
}

# Given less, so small a model calls git, of which the end of the prompt speaks.
call_prompt='Call this tool: {"name": "list_dir", "arguments": {"path": "cmd"}}'

part_acpx() {
	clone
	llamacpp 256

	TENON_MODEL=llamacpp/e2e LLAMACPP_HOST=127.0.0.1:8080 \
		acpx --agent "'$bin/tenon' acp --max-steps 4" --cwd "$repo" --approve-reads --format json --timeout 600 \
		exec "$call_prompt" >acpx.jsonl 2>acpx.log

	jq --slurp 'group_by(.type) | map({(.[0].type): map(.data)}) | add' "$TENON_HOME"/sessions/*.jsonl >journal.json
	jq -r '.reply[].calls[]? | "      the model called \(.tool) \(.args | gsub("\\s+"; " "))"' journal.json
	jq -j '.result[0].text' journal.json >result.txt
	jq --slurp '.[1]' requests.jsonl | curl --silent --data-binary @- 127.0.0.1:8081/apply-template >prompt.json

	check "the model called list_dir on cmd" '.reply[0].calls[0] | .tool == "list_dir" and (.args | fromjson.path | test("\\bcmd/?$"))' journal.json
	check "the result names each folder that git has there" --arg names "$(git -C "$repo" ls-tree --name-only HEAD:cmd)" \
		'.result[0] | .status == "ok" and ([.text | contains($names | splits("\n") + "/")] | all)' journal.json
	check "acpx saw the call complete with that result" --slurp --rawfile result result.txt '
		map(.params.update // empty) | (map(select(.sessionUpdate == "tool_call"))[0].toolCallId // error("no call")) as $id
		| any(.toolCallId == $id and .status == "completed" and (.content[0].content.text | contains($result | rtrimstr("\n"))))' acpx.jsonl
	check "the result is in the model's second prompt" --rawfile result result.txt '.prompt | contains("<tool_response>\n" + $result)' prompt.json
	check "the model read that prompt and replied" '.reply | .[1].usage.input > .[0].usage.input and .[1].usage.output > 0' journal.json
	check "acpx got the text that the journal holds" --slurp --slurpfile journal journal.json '
		[.[].params.update | select(.sessionUpdate == "agent_message_chunk").content.text] | add
		| length > 0 and . == ($journal[0].text | map(select(.thought | not).text) | add)' acpx.jsonl
	check "the journal ends the turn as done" '.end == [{reason: "done"}]' journal.json
	check "acpx got end_turn" --slurp 'map(.result.stopReason // empty) == ["end_turn"]' acpx.jsonl
}

# turn NAME MODEL PROMPT [FLAG]... runs a turn in a new tenon process. NAME.json gets the
# data of the records that it added, by type, with its requests and its exit code.
turn() {
	local records requests code=0 start=$SECONDS
	records=$(wc -l <journal.jsonl) requests=$(wc -l <requests.jsonl)
	env --chdir="$repo" "$bin/tenon" run --max-steps 3 --model "$2" "${@:4}" "$3" >"$1.txt" 2>"$1.log" || code=$?
	cat "$TENON_HOME"/sessions/*.jsonl >journal.jsonl
	jq --slurp --argjson records "$records" --argjson requests "$requests" --argjson code "$code" --slurpfile sent requests.jsonl '
		.[$records:] | group_by(.type) | map({(.[0].type): map(.data)}) | add + {requests: $sent[$requests:], code: $code}' journal.jsonl >"$1.json"
	jq -r --arg head "$1, $2, $((SECONDS - start)) s" '
		"      \($head): input \([.reply[]?.usage.input]), calls \([.reply[]?.calls[]?.tool]), \(.end[0].reason)"' "$1.json"
}

part_models() {
	clone
	llamacpp 48
	OLLAMA_HOST=127.0.0.1:11435 ollama serve >ollama.log 2>&1 &
	await 127.0.0.1:11435
	# The stops end a reply before the limit does. On a busy machine, more threads wait for each other.
	cat >Modelfile <<-EOF
		FROM $gguf
		TEMPLATE """$(<"$here/chat.gotmpl")
		"""
		PARAMETER temperature 0
		PARAMETER num_predict 48
		PARAMETER stop "."
		PARAMETER stop "!"
		PARAMETER stop ":"
		PARAMETER num_thread 1
	EOF
	OLLAMA_HOST=127.0.0.1:11435 ollama create e2e >create.log 2>&1
	relay 11434 -upstream http://127.0.0.1:11435
	export LLAMACPP_HOST=127.0.0.1:8080 OLLAMA_HOST=127.0.0.1:11434

	"$bin/tenon" models >served.txt 2>models.log
	mkdir -p "$TENON_HOME"
	{
		# With all the tools, so small a window would hold too little history to be worth a summary.
		printf 'tools.%s.off = true\n' background git_add git_commit gh diagnostics symbols web_search web_fetch todo_write spawn_agent remember recall
		printf '[models."ollama/e2e:latest"]\nwindow = 3072\n'
	} >"$TENON_HOME/config.toml"
	"$bin/tenon" models >set.txt 2>>models.log

	local llama=llamacpp/e2e ollama=ollama/e2e:latest lines
	: >journal.jsonl
	turn first $llama "$call_prompt"
	turn switch $ollama 'Say hello.' --last
	turn back $llama 'Say hello again.' --last
	# Each line is 8 tokens. They take the request past Ollama's window, and the history past one piece of a summary.
	lines=$(jq '(3700 - .reply[-1].usage.input) / 8 | floor' back.json)
	turn fill $llama "$(printf 'The weather outside remains pleasant today.\n%.0s' $(seq "$lines"))"$'\nSay hello.' --last
	turn compact $ollama 'Say hello.' --last
	curl --silent 127.0.0.1:11435/api/ps >loaded.json
	rm -rf home/.ollama # it holds a copy of the model

	local defs='
		def said: [.text[]? | select(.thought | not).text] | add;
		def answered($model): .code == 0 and .end == [{reason: "done"}] and (said | length > 0)
			and (.reply | length > 0 and all(.model == $model and .usage.input > 0 and .usage.output > 0));
		def extends($old): (.messages | length) > ($old.messages | length)
			and .messages[:$old.messages | length] == $old.messages and .tools == $old.tools;
		def filled: any(.messages[].content; . // "" | contains("The weather outside remains pleasant today.\n" * 20));
		def window($model): [splits("\n") | [splits(" +")] | select(.[0] == $model)[1]];'
	local turns=(--null-input --arg llama "$llama" --arg ollama "$ollama") name
	for name in first switch back fill compact; do
		turns+=(--slurpfile "$name" "$name.json")
		defs+=" \$${name}[0] as \$$name |"
	done
	# holds CLAIM FILTER [JQ-ARG]... is check, with each turn's file as a variable.
	holds() { check "$1" "${turns[@]}" "${@:3}" "$defs $2"; }

	holds "tenon models lists both, with the servers' windows" '$list | window($llama) + window($ollama) == ["8192", "8192"]' --rawfile list served.txt
	holds "config.toml overrides one window" '$list | window($llama) + window($ollama) == ["8192", "3072"]' --rawfile list set.txt
	holds "llama.cpp: the model called list_dir, got its result and answered" \
		'$first | answered($llama) and .reply[0].calls[0].tool == "list_dir" and (.result[0] | .status == "ok" and (.text | contains("tenon/")))'
	holds "llama.cpp: the second step read the first one's prompt from the cache" \
		'$first.reply | map(.usage) | (.[0].cache_read // 0) == 0 and .[1].cache_read >= .[0].input * 0.95'
	holds "Ollama: the request has llama.cpp's call, its result and its answer" '
		$switch.requests[0].messages as [$system, $prompt, $call, $result, $answer] | $call.tool_calls[0] as $made
		| [$system, $prompt] == $first.requests[0].messages
		and ($made.function | .name == "list_dir" and .arguments == ($first.reply[0].calls[0].args | fromjson))
		and $result == {role: "tool", content: $first.result[0].text, tool_name: "list_dir", tool_call_id: $made.id}
		and $answer == {role: "assistant", content: ($first | said)}'
	holds "Ollama: the same tools were offered" \
		'[$switch, $first | [.requests[0].tools[].function.name]] | .[0] == .[1] and (.[0] | length > 0)'
	holds "Ollama: the model answered" '$switch | answered($ollama)'
	holds "Ollama: it loaded the model with the window from config.toml" '$loaded[0].models | map(.context_length) == [3072]' --slurpfile loaded loaded.json
	holds "back on llama.cpp: the request extends its last one, with Ollama's answer" \
		'$back.requests[0] | extends($first.requests[-1]) and .messages[-2] == {role: "assistant", content: ($switch | said)}'
	holds "back on llama.cpp: the model answered" '$back | answered($llama)'
	holds "back on llama.cpp: a new tenon process read its last prompt from the cache" \
		'$back.reply[0].usage.cache_read >= $first.reply[-1].usage.input * 0.95'
	holds "a long prompt filled over 85% of 3072 tokens, and nothing was compacted in 8192" \
		'$fill | .reply[0].usage.input > 3072 * 0.85 and (.requests[0] | filled) and ([$first, $switch, $back, $fill] | all(.compacted == null))'
	holds "in Ollama's smaller window, the model was asked to summarise the history in pieces, without tools" '
		$compact.requests[:-1] | all(.options.num_ctx == 3072 and .tools == null) and any(filled)
		and (.[0].messages[-1].content | contains($first.result[0].text))
		and (.[1:] | length > 0 and all(.messages[-1].content | contains("## summary of what came before")))'
	holds "the journal has one compacted record, with the model's summary" \
		'$compact.compacted | length == 1 and (.[0] | .usage.output > 0 and (.summary | length > 0))'
	holds "the next request has the summary in place of the history" '$compact.requests[-1].messages
		| map(.role) == ["system", "user", "assistant", "user"] and (.[1].content | contains($compact.compacted[0].summary))
		and (.[3].content | startswith("Say hello.\n\n<context source=\"status\">"))'
	holds "that turn was answered, with under 70% of the input tokens" \
		'$compact | answered($ollama) and .reply[0].usage.input < $fill.reply[0].usage.input * 0.7'
	check "one journal has all five prompts and the first result" --slurp --slurpfile first first.json '
		map(select(.type == "session" or .type == "prompt").type) == ["session", "prompt", "prompt", "prompt", "prompt", "prompt"]
		and map(select(.type == "result").data)[0] == ($first[0].result[0] // error("no result"))' journal.jsonl
}

# check_tools holds seen.json, a client's {tools, results}, against tools.json.
check_tools() {
	local name
	check "read_file, list_dir, glob and grep are listed" '["read_file", "list_dir", "glob", "grep"] - [.tools[].name] == []' seen.json
	check "each listed tool is marked read-only" '.tools | all(.annotations | .readOnlyHint == true and .destructiveHint == false)' seen.json
	for name in $(jq -r '.tools[].name' seen.json); do
		check "$name gives what tools.json expects" --arg name "$name" --slurpfile table "$here/tools.json" '
			($table[0][$name].expect // error("add \($name) to tools.json")) as $expect
			| (.tools[] | select(.name == $name) | has("outputSchema")) as $structured
			| .results[$name] | .isError != true and (.content[0].text | contains($expect))
				and (has("structuredContent") or ($structured | not))' seen.json
	done
}

part_inspector() {
	clone
	jq -n --arg tenon "$bin/tenon" --arg repo "$repo" \
		'{mcpServers: {tenon: {command: $tenon, args: ["mcp", "--root", $repo], env: {TENON_HOME: env.TENON_HOME}}}}' >servers.json
	local name args inspector=(mcp-inspector --cli --config servers.json --server tenon)
	"${inspector[@]}" --method tools/list >list.json 2>inspector.log
	for name in $(jq -r '.tools[].name' list.json); do
		mapfile -t args < <(jq -r --arg name "$name" '.[$name].args // {} | to_entries[] | "--tool-arg", "\(.key)=\(.value)"' "$here/tools.json")
		# A call that fails is reported by check_tools.
		{ "${inspector[@]}" --method tools/call --tool-name "$name" "${args[@]}" 2>>inspector.log || true; } | jq --arg name "$name" '{($name): .}'
	done | jq --slurp --slurpfile list list.json '$list[0] + {results: add}' >seen.json
	check_tools
}

part_sdk() {
	clone
	cp "$here/sdk-client.mjs" "$cache/npm/" # beside the packages that it imports
	node "$cache/npm/sdk-client.mjs" "$here/tools.json" "$bin/tenon-mcp" --root "$repo" >seen.json
	check_tools
}

part_servers() {
	clone
	PORT=3001 mcp-server-everything streamableHttp >http.log 2>&1 &
	await 127.0.0.1:3001
	mkdir "$TENON_HOME"
	cat >"$TENON_HOME/config.toml" <<-'EOF'
		[mcp_servers.stdio]
		command = "mcp-server-everything"
		args = ["stdio"]

		[mcp_servers.http]
		url = "http://127.0.0.1:3001/mcp"

		[mcp_servers.files]
		command = "mcp-server-filesystem"
		args = ["."]
	EOF
	# The last call starts a timer, which keeps that server alive when its input closes.
	jq -n '[
		(("stdio", "http") as $server
			| {name: "\($server)__echo", args: {message: "over \($server)"}},
			  {name: "\($server)__get-tiny-image", args: {}},
			  {name: "\($server)__get-structured-content", args: {location: "Chicago"}}),
		{name: "files__read_text_file", args: {path: "untracked.txt"}},
		{name: "files__write_file", args: {path: "written.txt", content: "written over MCP"}},
		{name: "stdio__toggle-simulated-logging", args: {}}
	]' >script.json
	relay 8080 -script script.json

	local server allow before after
	mapfile -t allow < <(jq -r '.[] | "--allow=write:" + .name' script.json)
	wait $! # or that jq may be counted
	before=(/proc/[0-9]*)
	env --chdir="$repo" TENON_MODEL=openai/script OPENAI_BASE_URL=http://127.0.0.1:8080/v1 \
		"$bin/tenon" run "${allow[@]}" "Use the servers." >answer.txt 2>tenon.log
	for _ in {1..10}; do
		after=(/proc/[0-9]*)
		[[ ${after[*]} == "${before[*]}" ]] || sleep 0.2
	done
	{ echo "before: ${before[*]}" && grep --text '' "${after[@]/%//cmdline}" | tr '\0' ' '; } >processes.log 2>&1 || true

	# What the model was sent: each tool's text by the tool's name, and the images.
	jq --slurp '.[1].messages | (map(.tool_calls[]? | {(.id): .function.name}) | add) as $names
		| (map(select(.role == "tool") | {($names[.tool_call_id]): .content}) | add)
		+ {images: map(.content | arrays[].image_url.url // empty)}' requests.jsonl >sent.json
	local png
	png=$(grep -oh 'iVBOR[^"]*' "$cache/npm/node_modules/@modelcontextprotocol/server-everything/dist/tools/get-tiny-image.js")

	check "the servers' tools were offered to the model" --slurp --slurpfile script script.json \
		'[$script[0][].name] - [.[0].tools[].function.name] == []' requests.jsonl
	check "the journal has each call as ok" --slurp --slurpfile script script.json \
		'map(select(.type == "result").data.status) == ($script[0] | map("ok"))' "$TENON_HOME"/sessions/*.jsonl
	for server in stdio http; do
		check "$server: a text result reached the model" --arg s "$server" '.[$s + "__echo"] == "Echo: over " + $s' sent.json
		check "$server: a structured result reached the model" --arg s "$server" \
			'.[$s + "__get-structured-content"] | fromjson == {temperature: 36, conditions: "Light rain / drizzle", humidity: 82}' sent.json
	done
	check "stdio and http: the image reached the model byte for byte" --arg url "data:image/png;base64,$png" '.images == [$url, $url]' sent.json
	check "files: a file's text reached the model" --rawfile text "$repo/untracked.txt" '.files__read_text_file == $text' sent.json
	check "files: a file was written" --raw-input '. == "written over MCP"' "$repo/written.txt"
	check "http: tenon ended its session" --raw-input --slurp 'contains("Received session termination request")' http.log
	check "tenon left no process behind" -n --arg before "${before[*]}" --arg after "${after[*]}" '$before == $after'
}

# installed NAME TENON MCP-COMMAND... uses one installed copy as an editor and an MCP client would.
installed() {
	echo "-- $1"
	local -x TENON_HOME=$PWD/$1-home
	"$2" --version >"$1-version.txt"
	acpx --agent "'$2' acp" --cwd "$repo" --approve-reads --format json exec 'which files are here' >"$1-acp.jsonl" 2>"$1-acp.log"
	node "$cache/npm/sdk-client.mjs" "$here/tools.json" "${@:3}" >seen.json
	check "--version is $version" --raw-input --arg v "$version" '. == "tenon version " + $v' "$1-version.txt"
	check "an ACP turn called a tool, named the files and ended" --slurp --arg v "$version" '
		map(.result.agentInfo.version // empty) == [$v] and map(.result.stopReason // empty) == ["end_turn"]
		and (map(.params.update // empty) | any(.status == "completed") and (map(select(.sessionUpdate == "agent_message_chunk").content.text) | add | contains("untracked.txt")))
	' "$1-acp.jsonl"
	check_tools
}

part_install() {
	clone
	# The modules come from the user's cache, as from a proxy. With the flags of a release, no package is compiled twice.
	export GOCACHE=$gocache GOMODCACHE=$gomodcache GOPROXY=file://$gomodcache/cache/download GOSUMDB=off GOTOOLCHAIN=local CGO_ENABLED=0
	go telemetry off
	local target module version server
	target=$(go env GOOS)-$(go env GOARCH) module=$(go -C "$repo" list -m) version=$(jq -r .version "$repo/docs/registry/agent.json")
	cp "$here"/{sdk-client,bundle}.mjs "$cache/npm/"

	DIST_DIR=$PWD/dist "$repo/bench/dist" "$target"
	(cd dist && sha256sum --check checksums.txt) >checked.txt
	check "the archive and the bundle match their checksums" --raw-input --slurp --arg t "tenon-$target" '. == "\($t).mcpb: OK\n\($t).tar.gz: OK\n"' checked.txt

	mkdir archive
	tar -C archive -xzf "dist/tenon-$target.tar.gz"
	installed archive "$PWD/archive/tenon" "$PWD/archive/tenon-mcp" --root "$repo"
	{ archive/tenon-acp --version && archive/tenon-mcp --version; } >others.txt
	check "so is that of tenon-acp and tenon-mcp" --raw-input --slurp --arg v "$version" '. == "tenon-acp version \($v)\ntenon-mcp version \($v)\n"' others.txt

	mcpb unpack "dist/tenon-$target.mcpb" bundle >mcpb.log
	mcpb validate bundle/manifest.json >>mcpb.log
	mapfile -t server < <(node "$cache/npm/bundle.mjs" "$PWD/bundle" "$repo")
	installed bundle "${server[0]}" "${server[@]}"
	check "the manifest has that version" --arg v "$version" '.version == $v' bundle/manifest.json

	git -C "$repo" tag --force "v$version"
	git config --global "url.file://$repo.insteadOf" "https://$module"
	# Go indexes a module by its path, and here the same version has other files in every run.
	GODEBUG=goindex=0 GOPRIVATE=$module GOMODCACHE=$PWD/modules GOBIN=$PWD/gobin GOFLAGS='-trimpath -modcacherw' go install "$module/cmd/tenon@v$version" 2>install.log
	rm -rf modules
	installed go-install "$PWD/gobin/tenon" "$PWD/gobin/tenon" mcp --root "$repo"
}

# shellcheck source=bench/e2e/code.sh
source "$here/code.sh"
# shellcheck source=bench/e2e/serve.sh
source "$here/serve.sh"
# shellcheck source=bench/e2e/login.sh
source "$here/login.sh"
# shellcheck source=bench/e2e/sandbox.sh
source "$here/sandbox.sh"
# shellcheck source=bench/e2e/memory.sh
source "$here/memory.sh"
# shellcheck source=bench/e2e/vscode/part.sh
source "$here/vscode/part.sh"
# shellcheck source=bench/e2e/windows/part.sh
source "$here/windows/part.sh"

ip link set lo up
"$@"
exit $((failures > 0))
