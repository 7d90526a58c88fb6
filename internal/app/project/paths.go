package project

import (
	"path/filepath"

	"hench/internal/goal"
	"hench/internal/lessons"
	"hench/internal/slot"
)

// The paths in this file need a repo.

// StateDir is where hench keeps what must outlive a `git clean`. All worktrees share it.
func (p *Project) StateDir() string { return filepath.Join(p.Repo.CommonDir, "hench") }

// JournalsDir holds the journals of backlog runs, and the logs of detached runs.
func (p *Project) JournalsDir() string { return filepath.Join(p.StateDir(), "journals") }

// JournalPath is the journal of a backlog's run. A goal's journal is in its run folder.
func (p *Project) JournalPath(run string) string { return filepath.Join(p.JournalsDir(), run+".jsonl") }

// LogPath takes the output of a detached run.
func (p *Project) LogPath(run string) string { return filepath.Join(p.JournalsDir(), run+".log") }

// LeftOutDir holds, by attempt, the files that no commit could take.
func (p *Project) LeftOutDir() string { return slot.SavedDir(p.Repo, "") }

// ReportPath is the page that `hench report --open` writes.
func (p *Project) ReportPath() string { return filepath.Join(p.StateDir(), "report.html") }

// Lessons is the file of what agents have learned about the repo.
func (p *Project) Lessons() lessons.File {
	return lessons.File{Path: filepath.Join(p.StateDir(), "lessons.md")}
}

// ProposalPath holds the last proposal of `hench plan` in this checkout.
func (p *Project) ProposalPath() string {
	return filepath.Join(p.Repo.GitDir, "hench", "plans", p.Prefix, "proposal.json")
}

// FleetDir holds the locks of the clone's worker and followers, and a JSON file for each fleet run that is yet to be collected.
func (p *Project) FleetDir() string { return filepath.Join(p.StateDir(), "fleet") }

// recoveryDir holds a file for each run that is under way, or has died.
func (p *Project) recoveryDir() string { return filepath.Join(p.StateDir(), "recovery") }

// WorkerDir holds what the clone's fleet worker keeps for each run, beside the clone.
func (p *Project) WorkerDir() string { return p.Repo.Root + "-hench-worker" }

// GoalRuns is the folder, from the project's root, in which a program shows its goals' runs.
func (p *Project) GoalRuns(names goal.Names) string {
	if names == goal.Hench {
		return p.Layout.Hench + "/runs" // n-dx may have moved hench's folder
	}
	return names.Folder() + "/runs"
}
