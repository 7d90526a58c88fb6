package main

// maxRead is the target of a command that only reads, in milliseconds at the usual size.
const maxRead = 100

func reads() probes {
	quick := limits{usual: maxRead}
	return probes{
		{line: "help", want: "Available Commands", most: quick},
		{line: "completion bash", want: "hench", most: quick},
		{line: "completion fish", want: "hench", most: quick},
		{line: "completion powershell", want: "hench", most: quick},
		{line: "completion zsh", want: "hench", most: quick},
		{line: "config", want: "hench.fullTestCommand", most: quick},
		{line: "template list", want: "strict-safety", most: quick},
		{line: "template show strict-safety", want: " = ", most: quick},
		{line: "doctor", want: "tasks ready", most: quick},
		{line: "context $request", how: "cold", before: "rm -f .git/hench/file-index", want: couponFile, most: limits{large: 5000}},
		{line: "context $request --limit 1", how: "warm", want: couponFile, most: limits{maxRead, 200}},
		{line: "task next", want: "Build task", most: limits{maxRead, 500}},
		{line: "task list", want: "completed", times: "$done", most: quick},
		{line: "task list --json", want: `"title": "Build task`, times: "$tasks", most: limits{maxRead, 500}},
		{line: "task show $asking", want: "Which limit", most: quick},
		{line: "task log", want: "$landed", times: "4", most: quick},
		{line: "answer", want: "Which limit", times: "$questions", most: quick},
		{line: "run --dry-run", want: "Build task", most: quick},
		{line: "status", want: "Build task", times: "10", most: limits{maxRead, 1000}},
		{line: "show $attempt", want: "$landed", most: quick},
		{line: "usage", want: "$attempts", most: quick},
		{line: "report", want: "$night commits landed", most: limits{maxRead, 1000}},
		{line: "report --html", want: "diff --git", most: quick},
		{line: "report --all", want: "$attempts attempts in", most: limits{maxRead, 1000}},
		{line: "shelf list", want: "Build task", times: "$shelves", most: quick},
		{line: "shelf show $landed", want: "diff --git", times: "$diff", most: quick},
		{line: "clean --dry-run", want: "records", most: quick},
		{line: "mcp", how: "up to its first answer", want: "Build task", most: quick, input: `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"get_next_task","arguments":{}}}
`},
	}
}

func writes() probes {
	const (
		commit    = "git add -A && git commit -q --allow-empty -m 'Keep the changes'"
		writeDiff = `mkdir "new$n"; for f in "$inputs"/diff/*; do cat "$f" >"new$n/${f##*/}"; done`
		newRepo   = `git init -q "$inputs/$n" && cat "$inputs/TODO.md" >"$inputs/$n/TODO.md"`
	)
	return probes{
		{line: "init", want: "set up already"},
		{line: "config maxTurns $n", want: "It is $n"},
		{line: "template save mine$n", want: "Saved mine$n"},
		{line: "template apply mine", before: "hench template save mine", after: "hench template delete mine", want: "Applied mine"},
		{line: "template delete mine", before: "hench template save mine", want: "Deleted mine"},
		{line: "task add Task$n --json", want: "Task$n"},
		{line: "task update $task --description Edit$n --json", want: "$task"},
		{line: "task log $task --event note --detail Note$n", want: "Note$n"},
		{line: "task import TODO.md $inputs/$n", before: newRepo, want: "Imported $import tasks", once: true},
		{line: "answer $asking Answer$n", want: "Answered"},
		{line: "shelf restore $landed", before: commit, after: "git reset -q --hard", want: "Restored"},
		{line: "undo $landed", after: "git reset -q --hard HEAD^", want: "is open again"},
		{line: "plan Idea$n --yes", work: `cat "$inputs/plan"; exit`, after: commit, want: "$plan tasks", once: true},
		{line: "run --auto", want: "1 commit"},
		{line: "run --auto", how: "with a large diff", work: writeDiff, after: `test "$(git ls-files "new$n" | wc -l)" -eq "$diff"`, want: "1 commit", once: true},
		{line: "run --auto", how: "with a long transcript", work: `cat "$inputs/transcript"; echo "$n" >>work.txt`, want: "1 commit", once: true},
		{line: "goal Goal$n --max-iterations 1 --current-branch", want: "1 commit"},
		{line: "demo $inputs/demo$n", want: "3 commits", once: true},
	}
}

// startRun returns once a run's agent has made many tool calls. It then works until it is stopped.
const (
	startRun = `rm -f "$inputs/working" && hench run --loop --detach && until [ -e "$inputs/working" ]; do sleep 0.05; done`
	keepBusy = `cat "$inputs/transcript"; echo "$n" >>work.txt; : >"$inputs/working"; sleep 600`
)

// controls need a run that is going.
func controls() probes {
	return probes{
		{line: "steer Note$n", want: "goes into the next brief"},
		{line: "steer", want: "Note", most: limits{usual: maxRead}},
		{line: "pause", before: "hench resume", want: "is paused"},
		{line: "resume", before: "hench pause", want: "goes on"},
		{line: "stop", want: "stops after", once: true},
		{line: "attach", how: "up to the run's latest event", want: "stopping after", stays: true, most: limits{usual: maxRead}},
		{line: "stop --now", want: "has stopped", once: true},
	}
}

// removals leave little of a project's history.
func removals() probes {
	return probes{{line: "clean --yes", want: "records", after: "test ! -e .git/hench/records/$oldest", once: true}}
}
