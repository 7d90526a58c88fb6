#!/bin/sh
# An instant stand-in for Claude Code. It uses builtins only, so that a call costs one process.
if [ "$1" = --version ]; then
	echo '2.1.0 (Claude Code)'
	exit
fi

echo "change by process $$" >>work.txt

# Save the memory peaks of the keeper, which is the parent, and then of hench, which is the keeper's.
# This comes before the result, after which hench may end the call.
if [ -n "$BENCH_PEAKS" ]; then
	pid=$PPID
	for _ in keeper hench; do
		while read -r key value _; do
			case $key in
			Name:) name=$value ;;
			PPid:) parent=$value ;;
			VmHWM:) echo "$name $value" ;;
			esac
		done <"/proc/$pid/status"
		pid=$parent
	done >"$BENCH_PEAKS"
fi

echo '{"type":"result","subtype":"success","is_error":false,"num_turns":1,"session_id":"bench","total_cost_usd":0,"usage":{"input_tokens":100,"output_tokens":50},"structured_output":{"success":true,"summary":"Add a line","key_changes_made":["Added a line to work.txt"],"key_learnings":[]}}'
