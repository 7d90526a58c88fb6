// Package resolve says what a run would do, for a program that starts runs.
package resolve

import (
	"context"
	"errors"
	"strings"

	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/settings"
)

// Resolution is what `hench run --resolve` prints.
type Resolution struct {
	Task      *resolvedTask `json:"task"`
	Workspace struct {
		Root     string `json:"root"`
		Branch   string `json:"branch"`
		IsAnchor bool   `json:"isAnchor"` // the checkout is the repo's main one
		Dirty    bool   `json:"dirty"`
	} `json:"workspace"`
	Saved    *settings.RunBlock `json:"saved"`
	Resolved resolvedSettings   `json:"resolved"`
	Review   struct {
		Rounds settings.Sourced[int] `json:"rounds"`
	} `json:"review"`
	Settings []settings.Entry  `json:"settings"`
	Options  []runOption       `json:"options,omitempty"`
	Refusals []refusal         `json:"refusals"`
	Warnings []settings.Notice `json:"warnings"`
	Command  string            `json:"command"`
}

type resolvedTask struct {
	ID        core.ItemID    `json:"id"`
	Title     string         `json:"title"`
	Status    backlog.Status `json:"status"`
	Level     backlog.Level  `json:"level"`
	BlockedBy []core.ItemID  `json:"blockedBy"`
	ClaimedBy *claimHolder   `json:"claimedBy"`
}

type claimHolder struct {
	Worktree string `json:"worktree"`
	PID      int    `json:"pid"`
}

type resolvedSettings struct {
	settings.Resolved
	ReviewModel struct {
		settings.Sourced[string]
		VendorDefault string `json:"vendorDefault"` // n-dx's field; empty, since a reviewer's program chooses its own default
	} `json:"reviewModel"`
	ResetDeferred settings.Sourced[bool] `json:"resetDeferred"`
}

// refusal is one reason for which a run would not start.
type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Request is a run to resolve.
type Request struct {
	Project *project.Project // may be outside git
	Run     run.BacklogRequest
	Command string // the run's command line
	// FlagsAlone is the default settings with the flags applied. It is used if the project's settings cannot be read.
	FlagsAlone *settings.Settings
	// SetUp reads the settings. It is called only for a project in a repo.
	SetUp func() (*run.Setup, error)
}

// Resolve says what a run would do, and changes nothing. Whatever would stop the run is among the refusals.
func Resolve(ctx context.Context, req Request) *Resolution {
	r := &Resolution{Options: runOptions(), Refusals: []refusal{}, Warnings: []settings.Notice{}, Command: req.Command}
	r.Workspace.Root = req.Project.Layout.Root
	if err := req.Project.RequireRepo(); err != nil {
		r.refuseIf("no-repository", err)
	} else if s, err := req.SetUp(); err != nil {
		r.refuseIf("settings-invalid", err)
	} else {
		defer s.Close()
		r.preview(ctx, s, req.Run)
		return r
	}
	r.setSettings(req.FlagsAlone, req.FlagsAlone.Resolve(settings.Query{}), req.Run)
	return r
}

// refuseIf adds a refusal if err is not nil. The last line of an error with several lines becomes the hint.
func (r *Resolution) refuseIf(code string, err error) {
	if err == nil {
		return
	}
	refused := refusal{Code: code, Message: err.Error()}
	if i := strings.LastIndexByte(refused.Message, '\n'); i >= 0 && !strings.HasPrefix(refused.Message[i:], "\n ") {
		refused.Message, refused.Hint = refused.Message[:i], refused.Message[i+1:]
	}
	r.Refusals = append(r.Refusals, refused)
}

func (r *Resolution) setSettings(s *settings.Settings, resolved settings.Resolved, f run.BacklogRequest) {
	r.Resolved.Resolved = resolved
	r.Review.Rounds = s.ReviewRounds()
	r.Settings = s.Entries("")
	r.Resolved.ReviewModel.Sourced = resolved.ReviewModel
	r.Resolved.ResetDeferred.Source = settings.BuiltIn
	if f.Options.ResetDeferred {
		r.Resolved.ResetDeferred = settings.Sourced[bool]{Value: true, Source: settings.FromFlag}
	}
	r.Warnings = append(r.Warnings, resolved.Warnings...)
	for _, refused := range resolved.Refusals {
		r.refuseIf(refused.Code, errors.New(refused.Message))
	}
}
