package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/settings"

	"github.com/spf13/pflag"
)

// taskFields are the flags that add and update share.
type taskFields struct {
	description string
	criteria    []string
	priority    backlog.Priority
	tags        []string
	blockedBy   []string
}

func (f *taskFields) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.description, "description", "", "what to do, and why")
	flags.StringArrayVar(&f.criteria, "criteria", nil, "the `text` of an acceptance criterion; repeat the flag for more")
	taskWordFlag(flags, &f.priority, "priority", backlog.Priorities())
	flags.StringSliceVar(&f.tags, "tags", nil, "`tags`, with commas between")
	flags.StringSliceVar(&f.blockedBy, "blocked-by", nil, "`ids` of the items that must be completed first")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "blockedBy" { // the rex command spells the flag so
			return "blocked-by"
		}
		return pflag.NormalizedName(name)
	})
}

func (f *taskFields) task() backlog.Task {
	return backlog.Task{
		Description: f.description,
		Criteria:    nonBlank[string](f.criteria),
		Priority:    f.priority,
		Tags:        nonBlank[string](f.tags),
		BlockedBy:   nonBlank[core.ItemID](f.blockedBy),
	}
}

func nonBlank[T ~string](values []string) []T {
	var kept []T
	for _, value := range values {
		value = strings.TrimSpace(value)
		if value != "" {
			kept = append(kept, T(value))
		}
	}
	return kept
}

// taskWord is the value of a flag that takes one of a fixed list of words, such as a status or a priority.
type taskWord[T ~string] struct {
	value *T
	words []T
}

func taskWordFlag[T ~string](flags *pflag.FlagSet, value *T, name string, words []T) {
	flags.Var(taskWord[T]{value, words}, name, "one of "+joinWords(words))
}

func (w taskWord[T]) String() string { return string(*w.value) }

func (w taskWord[T]) Type() string { return "word" }

func (w taskWord[T]) Set(text string) error {
	if !slices.Contains(w.words, T(text)) {
		return fmt.Errorf("use one of %s", joinWords(w.words))
	}
	*w.value = T(text)
	return nil
}

func joinWords[T ~string](words []T) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ", ")
}

func addRunBlockFlag(flags *pflag.FlagSet) {
	flags.String("run", "", "settings for this task alone, as `JSON` such as {\"tier\":\"heavy\"}; null removes them")
}

// givenRunBlock returns the JSON of --run in the form in which it is saved on a task. It is empty if the flag is absent or sets nothing.
func givenRunBlock(flags *pflag.FlagSet) (json.RawMessage, error) {
	if !flags.Changed("run") {
		return nil, nil
	}
	block, err := settings.CleanRunBlock([]byte(flags.Lookup("run").Value.String()))
	return block, exit.Refuse(cmp.Or(RefuseAgent("the settings that are saved on a task"), err))
}

// ifGiven returns a pointer to a flag's value, or nil if the flag was left out.
func ifGiven[T any](flags *pflag.FlagSet, name string, value T) *T {
	if !flags.Changed(name) {
		return nil
	}
	return &value
}
