package cli

import (
	"fmt"
	"path/filepath"

	"hench/internal/journal"
	"hench/internal/notify"
)

func (s *session) checkWebhook() error {
	if _, err := notify.Webhook(s.settings.NotifyWebhook); err != nil && s.settings.NotifyWebhook != "" {
		return fmt.Errorf("hench.notify.webhook cannot be used: %w\nGive the whole address, as in https://ntfy.sh/TOPIC.", err)
	}
	return nil
}

// notifyOf sends a run's news where the settings say. stop gives the last of it a moment to go out.
func (s *session) notifyOf(j *journal.Journal) (stop func()) {
	opts := notify.Options{Project: filepath.Base(s.project.layout.Root), Senders: map[string]notify.Sender{}, Warn: s.warn}
	if s.settings.NotifyCommand != "" {
		// It is confined as a gate is, since it may be a script that the agent can edit.
		opts.Senders["hench.notify.command"] = notify.Command(s.settings.NotifyCommand, s.project.layout.Root, s.writable())
	}
	if send, err := notify.Webhook(s.settings.NotifyWebhook); err == nil {
		opts.Senders["hench.notify.webhook"] = send
	}
	if !s.began.IsZero() { // one who attaches catches up on old events
		opts.Since = s.clock.Now()
	}
	return notify.Follow(j, opts)
}
