#!/bin/sh
# Formats the Go files that a call changed. docs/hooks.md says how to set it up.
# Each argument is an absolute path, so none can be taken for an option.
[ "$TENON_STATUS" = ok ] || exit 0
for file in "$@"; do
	case $file in
	# What gofmt prints is a syntax error, which on stdout goes to the model.
	*.go) gofmt -w "$file" 2>&1 || [ $? -eq 2 ] || exit 1 ;;
	esac
done
