#!/bin/sh
# Without the binary, Claude Code would say only that the server failed to start.
command -v pith >/dev/null 2>&1 && exit 0

hint="The pith plugin needs the pith binary, which is not on PATH. In a clone of pith, run: go install ./cmd/pith (Go 1.26 or later). Then put Go's bin folder on PATH and restart Claude Code."
printf '{"systemMessage": "%s", "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "%s"}}\n' "$hint" "$hint"
