package run

import (
	"fmt"
	"path/filepath"

	"hench/internal/notify"
	"hench/internal/settings"
)

// CheckWebhook refuses a webhook that is no address.
func CheckWebhook(set *settings.Settings) error {
	if _, err := notify.Webhook(set.NotifyWebhook); err != nil && set.NotifyWebhook != "" {
		return fmt.Errorf("hench.notify.webhook cannot be used: %w\nGive the whole address, as in https://ntfy.sh/TOPIC.", err)
	}
	return nil
}

// notifyOf sends a run's events to the notifiers in the settings.
// The returned function waits briefly for the last to go out.
func notifyOf(s *Setup, attached bool) (stop func()) {
	opts := notify.Options{Project: filepath.Base(s.Project.Layout.Root), Senders: map[string]notify.Sender{}, Warn: s.Console.Warn}
	if s.Settings.NotifyCommand != "" {
		// The command is confined as a gate is, since it may be a script that the agent can edit.
		opts.Senders["hench.notify.command"] = notify.Command(s.Settings.NotifyCommand, s.Project.Layout.Root, s.Agents.Writable())
	}
	if send, err := notify.Webhook(s.Settings.NotifyWebhook); err == nil {
		opts.Senders["hench.notify.webhook"] = send
	}
	if attached { // an attached process replays old events, which must not notify again
		opts.Since = s.Clock.Now()
	}
	return notify.Follow(s.Engine.Journal, opts)
}
