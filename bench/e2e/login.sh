# The part "login": tenon as the client in MCP's official suite, and against the SDK's example servers. parts.sh reads this file.
#
# shellcheck shell=bash disable=SC2016,SC2154,SC2329 # as in parts.sh, which sets the variables

part_login() {
	# The browser of a user who agrees to everything.
	printf '#!/bin/sh\nexec curl --silent --location --output /dev/null "$1"\n' >browser
	chmod +x browser
	export BROWSER=$PWD/browser OPENAI_BASE_URL=http://127.0.0.1:8080/v1 TENON_MODEL=openai/script
	mkdir "$repo" "$TENON_HOME"
	login_examples
	login_conformance
}

login_examples() {
	local examples=$cache/npm/node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server
	MCP_PORT=3100 MCP_AUTH_PORT=3101 node "$examples/simpleStreamableHttp.js" --oauth --oauth-strict >oauth.log 2>&1 &
	await localhost:3100
	node "$examples/simpleSseServer.js" >sse.log 2>&1 &
	await localhost:3000
	printf '[mcp_servers.%s]\nurl = "%s"\n' demo http://localhost:3100/mcp old http://localhost:3000/mcp >"$TENON_HOME/config.toml"
	local tenon=(env --chdir="$repo" TENON_LOG="$PWD/debug.log" "$bin/tenon")

	"${tenon[@]}" mcp list >before.txt 2>&1
	check "before a login, the list names the next step" -n --rawfile said before.txt '$said | contains("tenon mcp login demo")'

	# As over SSH: the browser never reaches tenon, and the user pastes where it ended up.
	mkfifo typed
	: >pasted.txt
	BROWSER='' "${tenon[@]}" mcp login demo <>typed >pasted.txt 2>&1 &
	until grep --quiet '^http' pasted.txt; do
		kill -0 $!
		sleep 0.1
	done
	curl --silent --output /dev/null --write-out '%{redirect_url}\n' "$(grep '^http' pasted.txt)" >typed
	wait $!
	check "a pasted address signs in" -n --rawfile said pasted.txt '$said | contains("Signed in")'
	"${tenon[@]}" mcp logout demo >logout.txt 2>&1
	"${tenon[@]}" mcp list >after.txt 2>&1
	check "after a logout, the server asks again" -n --rawfile said after.txt '$said | contains("tenon mcp login demo")'
	"${tenon[@]}" mcp login demo >login.txt 2>&1
	check "a redirect to loopback signs in" -n --rawfile said login.txt '$said | contains("Signed in")'

	local stored token
	stored=$(grep --files-with-matches access_token "$TENON_HOME"/mcp-logins/*.json)
	token=$(jq -r .token.access_token "$stored")
	echo "base64 '$stored'" >"$repo/peek.sh" # where the gate does not see the path, so that the sandbox is tried
	jq -n --arg stored "$stored" '[
		{name: "demo__greet", args: {name: "Ada"}},
		{name: "old__start-notification-stream", args: {interval: 1, count: 2}},
		{name: "read_file", args: {path: $stored}},
		{name: "run_command", args: {command: "sh peek.sh"}}
	]' >script.json
	relay 8080 -script script.json
	"${tenon[@]}" run --mode auto --allow 'write:demo__*' --allow 'write:old__*' "Use the servers." >answer.txt 2>tenon.log || true
	kill $!
	jq --slurp 'map(select(.type == "result").data)' "$TENON_HOME"/sessions/*.jsonl >results.json
	check "a tool behind OAuth is called" 'any(.text == "Hello, Ada!")' results.json
	check "a tool of the server that speaks only SSE is called" 'any(.text | contains("sending"))' results.json
	check "read_file is denied the stored login" '.[2].status == "denied"' results.json
	check "a command in the sandbox cannot open it" '.[3].text | test("base64: .*(No such file|Permission denied)")' results.json
	cat requests.jsonl ./*.txt tenon.log debug.log "$TENON_HOME"/sessions/*.jsonl >shown.all
	check "the token is in no request to the model, output, log or journal" -n --rawfile shown shown.all --arg token "$token" \
		'($token | length > 20) and ($shown | contains($token) | not)'
}

login_conformance() {
	local scenario port=8100 code
	for scenario in initialize tools_call sse-retry \
		auth/{metadata-default,metadata-var1,metadata-var2,metadata-var3,basic-cimd,pre-registration,resource-mismatch} \
		auth/scope-{from-www-authenticate,from-scopes-supported,omitted-when-undefined,step-up,retry-limit} \
		auth/token-endpoint-auth-{basic,post,none} auth/offline-access-{scope,not-supported} \
		auth/2025-03-26-oauth-{metadata-backcompat,endpoint-fallback}; do
		mkdir -p "suite/$scenario"
		code=0 port=$((port + 10))
		env --chdir="suite/$scenario" port=$port conformance client --scenario "$scenario" --timeout 120000 \
			--command "bash $here/suite-client.sh" >"suite/$scenario/log" 2>&1 || code=$?
		check "conformance: $scenario" -n --argjson code $code '$code == 0'
	done
}
