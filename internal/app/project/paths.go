package project

import (
	"path/filepath"

	"hench/internal/goal"
	"hench/internal/lessons"
	"hench/internal/slot"
)

// The paths in this file need a repo.

// StateDir is the folder in which hench keeps what must outlive a `git clean`. All worktrees share it.
func (p *Project) StateDir() string { return filepath.Join(p.Repo.CommonDir, "hench") }

// JournalsDir holds the journals of backlog runs, and the logs of detached runs.
func (p *Project) JournalsDir() string { return filepath.Join(p.StateDir(), "journals") }

// JournalPath is the journal of a backlog's run. A goal's journal is in its run folder.
func (p *Project) JournalPath(run string) string { return filepath.Join(p.JournalsDir(), run+".jsonl") }

// LogPath is the file that takes the output of a detached run.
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

// FleetDir holds the locks of the clone's worker and followers, and a JSON file for each of the fleet's runs whose records are yet to be collected.
func (p *Project) FleetDir() string { return filepath.Join(p.StateDir(), "fleet") }

// recoveryDir holds a file for each run that is under way, or has died.
func (p *Project) recoveryDir() string { return filepath.Join(p.StateDir(), "recovery") }

// WorkerDir is the folder beside the clone in which a fleet's worker keeps the files of each run.
func (p *Project) WorkerDir() string { return p.Repo.Root + "-hench-worker" }

// GoalRuns is the folder, from the project's root, that has the links to a program's goals.
func (p *Project) GoalRuns(names goal.Names) string {
	if names == goal.Hench {
		return p.Layout.Hench + "/runs" // hench's folder may be inside .ndx
	}
	return names.Folder() + "/runs"
}
