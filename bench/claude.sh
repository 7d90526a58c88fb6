#!/bin/sh
# An instant stand-in for Claude Code. It uses builtins only, but for one wc under BENCH_STEPS, so that a call costs one process.
if [ "$1" = --version ]; then
	echo '2.1.0 (Claude Code)'
	exit
fi

if [ -n "$BENCH_RESET" ]; then
	echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'"$BENCH_RESET"'}}'
	echo '{"type":"assistant","error":"rate_limit","message":{"content":[{"type":"text","text":"Usage limit reached"}]}}'
	echo '{"type":"result","subtype":"success","is_error":true,"session_id":"bench","result":"Usage limit reached"}'
	exit 1
fi

if [ -n "$BENCH_PLANS" ]; then
	. "$BENCH_PLANS/$HENCH_TASK_ID"
elif [ -n "$BENCH_WORK" ]; then
	eval "$BENCH_WORK"
else
	echo "change by process $$" >>work.txt
fi

# Add the private memory of the keeper, which is the parent, and then of hench, which is the keeper's, as one line.
# This comes before the result, after which hench may end the call.
if [ -n "$BENCH_MEMORY" ]; then
	pid=$PPID
	line=
	for _ in keeper hench; do
		while read -r key value _; do
			case $key in
			Name:) name=$value ;;
			PPid:) parent=$value ;;
			RssAnon:) line="$line $name $value" ;;
			esac
		done <"/proc/$pid/status"
		pid=$parent
	done
	echo "$line" >>"$BENCH_MEMORY"
fi

changes='"Added a line to work.txt"'
learnings=

# Save the prompt's size and hench's private memory, and report as much as a real agent would.
if [ -n "$BENCH_STEPS" ]; then
	private=0
	if [ -e "/proc/$PPID/status" ]; then
		read -r _ _ _ hench _ <"/proc/$PPID/stat"
		while read -r key value _; do
			[ "$key" != RssAnon: ] || private=$value
		done <"/proc/$hench/status"
	fi
	echo "$(wc -c) $private" >>"$BENCH_STEPS"
	changes="$changes"',"Moved the check of each request ahead of the call to the store, and gave its error the name of the limit","Covered the empty, the largest and the malformed request with a table test"'
	learnings='"In call '$$', the tests of the store needed a fresh fixture each, since the cache outlives a test","Call '$$' showed that most of the time goes to parsing the dates, not to the database"'
fi

echo '{"type":"result","subtype":"success","is_error":false,"num_turns":1,"session_id":"bench","total_cost_usd":0,"usage":{"input_tokens":100,"output_tokens":50},"structured_output":{"success":true,"summary":"Add a line","key_changes_made":['"$changes"'],"key_learnings":['"$learnings"']}}'
