package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"hench/internal/journal"
	"hench/internal/notify"
	"hench/internal/proc"
)

func (s *session) checkWebhook() error {
	if _, err := notify.Webhook(s.settings.NotifyWebhook); err != nil && s.settings.NotifyWebhook != "" {
		return fmt.Errorf("hench.notify.webhook cannot be used: %w\nGive the whole address, as in https://ntfy.sh/TOPIC.", err)
	}
	return nil
}

// notifyOf sends a run's news where the settings say. stop gives the last of it a moment to go out.
func (s *session) notifyOf(j *journal.Journal) (stop func()) {
	var ended atomic.Bool
	var outboxes []*notify.Outbox
	lateFailures := make(chan string, 2)
	open := func(setting string, send notify.Sender) {
		var once sync.Once
		outboxes = append(outboxes, notify.Open(send, func(err error) {
			if text := fmt.Sprintf("%s failed: %v", setting, err); ended.Load() { // the journal has had its last word
				once.Do(func() { lateFailures <- text })
			} else {
				j.Warn(text)
			}
		}))
	}
	if s.settings.NotifyCommand != "" {
		open("hench.notify.command", s.commandSender())
	}
	if send, err := notify.Webhook(s.settings.NotifyWebhook); err == nil {
		open("hench.notify.webhook", send)
	}

	watcher := notify.Watcher{Project: filepath.Base(s.project.layout.Root)}
	opened := s.clock.Now()
	j.Listen(func(e journal.Event) {
		if ended.Load() {
			return
		}
		if e.Kind == journal.RunEnd {
			ended.Store(true)
		}
		if news, ok := watcher.Read(e); ok && (s.began.IsZero() || !e.Time.Before(opened)) { // not what one who attaches catches up on
			for _, outbox := range outboxes {
				outbox.Post(news)
			}
		}
	})
	return func() {
		ended.Store(true)
		var closing sync.WaitGroup
		for _, outbox := range outboxes {
			closing.Go(outbox.Close)
		}
		closing.Wait()
		close(lateFailures)
		for text := range lateFailures {
			s.warn(text)
		}
	}
}

// commandSender confines the command as a gate is, since it may be a script that the agent can edit.
func (s *session) commandSender() notify.Sender {
	line, dir, writable := s.settings.NotifyCommand, s.project.layout.Root, s.writable()
	return func(ctx context.Context, news notify.News) error {
		keeper, err := proc.StartKeeper(proc.KeeperOptions{Writable: writable})
		if err != nil {
			return err
		}
		return errors.Join(keeper.Run(ctx, news.Command(line, dir)), keeper.Close())
	}
}
