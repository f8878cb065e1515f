#!/bin/sh
# A plugin that denies any call with --no-verify in it. docs/hooks.md describes the protocol.
while IFS= read -r request; do
	id=${request#*\"id\":} # the request's own is the first on its line
	id=${id%%[!0-9]*}
	case $request in
	*--no-verify*) reply="{\"deny\":\"Leave git's hooks on.\"}" ;;
	*) reply='{}' ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$reply"
done
