package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/kballard/go-shellquote"

	"hench/internal/cli"
)

func TestTheSkillUsesCommandsAndFlagsThatExist(t *testing.T) {
	skill, err := os.ReadFile("../../skills/hench/SKILL.md")
	if err != nil {
		t.Fatal(err)
	}
	uses := regexp.MustCompile("(?m)(?:^ *|`)hench ([a-z][^`\n]*)").FindAllSubmatch(skill, -1)
	if len(uses) == 0 {
		t.Fatal("the skill names no command")
	}
	for _, use := range uses {
		words, err := shellquote.Split(string(use[1]))
		if err != nil {
			t.Fatal(err)
		}
		hench, _ := cli.Programs()
		cmd, rest, err := hench.Find(words)
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err != nil || cmd.HasSubCommands() {
			t.Errorf("`hench %s` is no command of hench (error: %v)", use[1], err)
		}
	}
}
