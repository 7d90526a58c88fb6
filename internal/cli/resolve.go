package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/settings"
)

// resolution is what `hench run --resolve` prints.
type resolution struct {
	Task      *resolvedTask `json:"task"`
	Workspace struct {
		Root     string `json:"root"`
		Branch   string `json:"branch"`
		IsAnchor bool   `json:"isAnchor"` // it is the repo's main checkout
		Dirty    bool   `json:"dirty"`
	} `json:"workspace"`
	Saved    *settings.RunBlock `json:"saved"`
	Resolved resolvedSettings   `json:"resolved"`
	Review   struct {
		Rounds settings.Sourced[int] `json:"rounds"`
	} `json:"review"`
	Settings []settings.Entry  `json:"settings"`
	Options  []runOption       `json:"options"`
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
		VendorDefault string `json:"vendorDefault"`
	} `json:"reviewModel"`
	ResetDeferred settings.Sourced[bool] `json:"resetDeferred"`
}

// refusal is one reason for which a run would not start.
type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// refuseIf notes an error, whose last line of several is the way forward.
func (r *resolution) refuseIf(code string, err error) {
	if err == nil {
		return
	}
	refused := refusal{Code: code, Message: err.Error()}
	if i := strings.LastIndexByte(refused.Message, '\n'); i >= 0 && !strings.HasPrefix(refused.Message[i:], "\n ") {
		refused.Message, refused.Hint = refused.Message[:i], refused.Message[i+1:]
	}
	r.Refusals = append(r.Refusals, refused)
}

// printResolution says what a run with these flags would do, and changes nothing. Only the command line can make it fail.
func (a *app) printResolution(ctx context.Context, flags *pflag.FlagSet, args []string, f runFlags) error {
	flagsAlone := settings.Defaults()
	if err := flagsAlone.ApplyFlags(flags); err != nil {
		return refuse(err)
	}
	p, err := findProject(ctx, args)
	if err != nil {
		return err
	}
	r := &resolution{Options: runOptions(), Refusals: []refusal{}, Warnings: []settings.Notice{}, Command: commandLine(flags, args)}
	a.chooseTasks(p)
	r.Workspace.Root = p.layout.Root

	if _, err := needRepo(p, nil); err != nil {
		r.refuseIf("no-repository", err)
	} else if s, err := a.openSession(p, settings.Defaults(), flags); err != nil {
		r.refuseIf("settings-invalid", err)
	} else {
		defer s.closeAgents()
		s.preview(ctx, r, f)
		return a.printJSON(r)
	}
	r.setSettings(flagsAlone, flagsAlone.Resolve(settings.Query{}), f)
	return a.printJSON(r)
}

func (r *resolution) setSettings(s *settings.Settings, resolved settings.Resolved, f runFlags) {
	r.Resolved.Resolved, r.Review.Rounds, r.Settings = resolved, s.ReviewRounds(), s.Entries("")
	r.Resolved.ReviewModel.Sourced = resolved.ReviewModel
	r.Resolved.ReviewModel.VendorDefault = settings.DefaultReviewModel(settings.VendorOf(cmp.Or(resolved.ReviewVendor.Value, resolved.Vendor.Value)))
	r.Resolved.ResetDeferred.Source = settings.BuiltIn
	if f.backlog.ResetDeferred {
		r.Resolved.ResetDeferred = settings.Sourced[bool]{Value: true, Source: settings.FromFlag}
	}
	r.Warnings = append(r.Warnings, resolved.Warnings...)
	for _, refused := range resolved.Refusals {
		r.refuseIf(refused.Code, errors.New(refused.Message))
	}
}
