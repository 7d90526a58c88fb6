package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// maxUngroupedFlags is the most flags that a help shows as one list. A command with more has them by topic.
const maxUngroupedFlags = 16

// flagTopic names the flags of one topic, with spaces between them. Only --help-all shows the rare ones.
type flagTopic struct{ title, everyday, rare string }

// flagTopics has every flag of the commands that have many.
func flagTopics() []flagTopic {
	return []flagTopic{
		{"Which tasks", "loop iterations task tasks epic", "tags epic-by-epic reset-deferred"},
		{"The objective", "stop-when metric minimize maximize target", "metric-files"},
		{"The agent", "agent model", "provider fallback-model permission-mode context-file sandbox"},
		{"Tests and review", "gate skip-test-gate review", "no-skip-test-gate allow-known-failures require-new-test no-review review-mode reviewer review-model review-optional"},
		{"Caps", "max-cost max-time until max-iterations", "max-tokens token-budget max-turns reserve"},
		{"Where the work goes", "parallel worktree current-branch push", "in-place no-rollback gate-jobs gate-each"},
		{"Pull requests", "pr issues watch", "label base auto-merge trust"},
		{"Deadlines", "", "idle-timeout attempt-timeout gate-timeout git-timeout max-rate-limit-wait"},
		{"Starting and output", "detach auto dry-run json version", "yes resolve all mock prevent-sleep"},
	}
}

// HideFlags keeps flags that a command refuses or ignores out of its help, its completions and the reference.
// The command still parses them, so scripts that pass one go on working.
func HideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		if cmd.Flags().Lookup(name) == nil { // the flag is a parent's, which other commands offer
			cmd.Flags().AddFlag(new(*cmd.Flag(name)))
		}
		cmd.Flags().Lookup(name).Hidden = true
	}
}

// FlagGroup is the flags that a help lists under one title.
type FlagGroup struct {
	Title string
	Flags []Flag
}

// Flag is a flag as a help describes it.
type Flag struct {
	Name   string // with its short form and the placeholder of its value
	Effect string // with its default
	Rare   bool   // only --help-all shows it
}

// FlagGroups returns the flags that a command offers, other than those that ask for help.
func FlagGroups(cmd *cobra.Command) []FlagGroup {
	var offered []*pflag.Flag
	offer := func(f *pflag.Flag) {
		if !f.Hidden && f.Name != "help" && f.Name != helpAllFlag {
			offered = append(offered, f)
		}
	}
	cmd.LocalFlags().VisitAll(offer)
	cmd.InheritedFlags().VisitAll(offer)

	var groups []FlagGroup
	if len(offered) > maxUngroupedFlags {
		for _, topic := range flagTopics() {
			group, rare := FlagGroup{Title: topic.title}, strings.Fields(topic.rare)
			for _, name := range append(strings.Fields(topic.everyday), rare...) {
				if i := slices.IndexFunc(offered, func(f *pflag.Flag) bool { return f.Name == name }); i >= 0 {
					group.Flags = append(group.Flags, describeFlag(offered[i], slices.Contains(rare, name)))
					offered = slices.Delete(offered, i, i+1)
				}
			}
			groups = append(groups, group)
		}
	}
	rest := FlagGroup{Title: "Flags"}
	for _, f := range offered {
		rest.Flags = append(rest.Flags, describeFlag(f, false))
	}
	return slices.DeleteFunc(append(groups, rest), func(group FlagGroup) bool { return len(group.Flags) == 0 })
}

func describeFlag(f *pflag.Flag, rare bool) Flag {
	value, effect := pflag.UnquoteUsage(f)
	name := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		effect += " (default " + f.DefValue + ")"
	}
	return Flag{Name: name, Effect: effect, Rare: rare}
}

// flagSections returns a section of the help for each group of flags. Unless all is true, it leaves out the rare flags and counts them.
func flagSections(cmd *cobra.Command, all bool) (sections []string, leftOut int) {
	groups, width := FlagGroups(cmd), 0
	rows := make([][][2]string, len(groups))
	for i, group := range groups {
		for _, flag := range group.Flags {
			if flag.Rare && !all {
				leftOut++
				continue
			}
			rows[i] = append(rows[i], [2]string{flag.Name, flag.Effect})
			width = max(width, len(flag.Name))
		}
	}
	for i, group := range groups {
		if len(rows[i]) > 0 {
			sections = append(sections, group.Title+":\n"+columns(rows[i], width))
		}
	}
	return sections, leftOut
}
