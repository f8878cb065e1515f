# The part "serve": the exchange in docs/serve.md, and MCP's official suite against /mcp. parts.sh reads this file.
#
# shellcheck shell=bash disable=SC2016,SC2154,SC2329 # as in parts.sh, which sets the variables

part_serve() {
	serve_exchange
	serve_conformance
}

serve_exchange() {
	sed -n '/^```sh$/,/^```$/{/^```/!p}' "$here/../../docs/serve.md" >exchange.sh
	sed -n 's/^#> //p' exchange.sh >promised.txt
	PATH=$bin:$PATH bash -c 'source exchange.sh; wait' >printed.txt 2>exchange.log
	check "the exchange with curl prints what the page says" -n --rawfile promised promised.txt --rawfile printed printed.txt \
		'$promised != "" and $promised == $printed'
}

serve_conformance() {
	mkdir -p "$repo/123"
	echo "some text" >"$repo/a.txt"
	echo "the data of 123" >"$repo/123/data"
	cp "$here/../../docs/zed.png" "$repo/a.png"
	export TENON_TOKEN=the-token-of-this-check
	"$bin/tenon" serve --root "$repo" --listen 127.0.0.1:7420 --mcp-allow write:run_command 2>tenon.log &
	await 127.0.0.1:7420/healthz
	node "$here/stand-in.mjs" 7421 7420 "$repo" 2>stand-in.log &
	await 127.0.0.1:7421/healthz

	curl --silent --header 'Content-Type: application/json' 127.0.0.1:7421/mcp >hello.json \
		--data '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}}'
	check "it declares only tools, and resources with no subscriptions" '.result.capabilities == {resources: {}, tools: {}}' hello.json

	# What tenon does not declare, and then kinds of content that none of its tools gives.
	local absent=(
		logging-set-level tools-call-with-logging completion-complete resources-subscribe resources-unsubscribe
		tools-call-sampling tools-call-elicitation elicitation-sep1034-defaults elicitation-sep1330-enums
		prompts-get-simple prompts-get-with-args prompts-get-embedded-resource prompts-get-with-image
		tools-call-audio tools-call-embedded-resource tools-call-mixed-content
	)
	printf '%s\n' "${absent[@]}" | jq --raw-input --slurp '{server: split("\n")[:-1]}' >absent.yml
	local code=0
	conformance server --url http://localhost:7421/mcp --expected-failures absent.yml --output-dir results >suite.log 2>&1 || code=$?
	jq '{scenario: (input_filename | capture("server-(?<name>.*)-\\d{4}-").name), statuses: map(.status)}' results/*/checks.json >results.json

	check "the suite failed in exactly the ${#absent[@]} scenarios for what tenon lacks" -n "$code == 0"
	check "it ran 14 others, and each succeeded with no warning" --slurp --slurpfile absent absent.yml '
		map(select(.scenario | IN($absent[0].server[]) | not))
		| length == 14 and all(.statuses | any(. == "SUCCESS") and all(IN("SUCCESS", "INFO")))' results.json
	jq -r --slurpfile absent absent.yml 'select(.scenario | IN($absent[0].server[]) | not) | "      \(.scenario): \(.statuses | join(" "))"' results.json
}
