package programs

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// standInAgent plays the claude CLI. Call N saves its prompt and arguments as
// $WORK/calls/N.prompt and N.args, its files as N.settings.json and N.judge.json,
// and runs $WORK/agent.sh with CALL=N and PROMPT set.
// If that exits 0 and has printed no result line, the call ends in success.
// The script can end it otherwise with `answer '<result object>'`, `failure KIND TEXT`, `limit RESET`,
// or `hang`, which first writes $WORK/hanging. `window RESET true` reports overage.
func standInAgent() {
	if slices.Contains(os.Args, "--version") {
		fmt.Println("2.1.0 (Claude Code)")
		return
	}
	calls := filepath.Join(os.Getenv("WORK"), "calls")
	must(os.MkdirAll(calls, 0o777))
	earlier, err := filepath.Glob(filepath.Join(calls, "*.prompt"))
	must(err)
	number := len(earlier) + 1
	for os.Mkdir(filepath.Join(calls, fmt.Sprintf(".%d", number)), 0o777) != nil { // a call beside this one has it
		number++
	}
	call := strconv.Itoa(number)
	prompt, err := io.ReadAll(os.Stdin)
	must(err)
	name := filepath.Join(calls, call)
	must(os.WriteFile(name+".prompt", prompt, 0o666))
	must(os.WriteFile(name+".args", []byte(strings.Join(os.Args[1:], "\n")+"\n"), 0o666))
	if i := slices.Index(os.Args, "--settings"); i >= 0 {
		for _, file := range []string{"settings.json", "judge.json"} {
			content, _ := os.ReadFile(filepath.Join(filepath.Dir(os.Args[i+1]), file)) // open permissions need no judge
			must(os.WriteFile(name+"."+file, content, 0o666))
		}
	}

	const answer = `answer() { printf '{"type":"result","subtype":"success","is_error":false,"num_turns":2,` +
		`"session_id":"session-%s","total_cost_usd":0.25,"usage":{"input_tokens":100,"output_tokens":50,` +
		`"cache_read_input_tokens":1000,"cache_creation_input_tokens":20},"structured_output":%s}\n' "$CALL" "$1"; }; ` +
		`failure() { echo '{"type":"assistant","error":"'$1'","message":{"content":[{"type":"text","text":"'"$2"'"}]}}'; ` +
		`echo '{"type":"result","subtype":"success","is_error":true,"session_id":"session-'$CALL'","result":"'"$2"'"}'; exit 1; }; ` +
		`window() { echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$1',"isUsingOverage":'$2'}}'; }; ` +
		`limit() { window $1 false; failure rate_limit 'Usage limit reached'; }; ` +
		`hang() { echo $$ > $WORK/pid; mv $WORK/pid $WORK/hanging; exec sleep 600; }; `
	shell := func(script string, stdout io.Writer) {
		cmd := exec.Command("sh", "-c", answer+script)
		cmd.Env = append(os.Environ(), "CALL="+call, "PROMPT="+name+".prompt")
		cmd.Stdout, cmd.Stderr = stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			os.Exit(cmd.ProcessState.ExitCode())
		}
	}
	var watch resultWatch
	shell(`. "$WORK/agent.sh"`, &watch)
	if !watch.seen {
		shell(`answer '{"success":true,"summary":"did step '$CALL'","key_changes_made":["change '$CALL'"],"key_learnings":["lesson '$CALL'"]}'`, os.Stdout)
	}
}

// resultWatch copies to standard output, and notices a result line.
type resultWatch struct{ seen bool }

func (w *resultWatch) Write(p []byte) (int, error) {
	w.seen = w.seen || bytes.Contains(p, []byte(`"type":"result"`))
	return os.Stdout.Write(p)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
