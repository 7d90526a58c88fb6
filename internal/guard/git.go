package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const (
	// gitReaders are the subcommands that change nothing in the current repo.
	gitReaders = `status diff log show blame annotate grep ls-files ls-tree rev-parse rev-list cat-file merge-base describe shortlog
		show-ref show-branch for-each-ref name-rev diff-tree diff-index diff-files range-diff cherry whatchanged check-ignore check-attr
		check-ref-format check-mailmap count-objects fsck verify-commit verify-tag verify-pack var version help hash-object merge-tree
		archive format-patch bundle interpret-trailers stripspace patch-id init`
	// gitWriters are the subcommands that change the working tree, the index or the history.
	gitWriters = `add stage commit mv rm restore checkout switch reset revert cherry-pick merge apply am clean update-index
		read-tree write-tree commit-tree mktree checkout-index merge-file sparse-checkout rerere`
	// gitMixed are the subcommands that read or write depending on their arguments. Some of their forms are denied.
	gitMixed = "branch tag stash config remote worktree submodule lfs notes reflog symbolic-ref update-ref rebase bisect gc prune repack clone"

	gitPushers  = "push send-email send-pack http-push imap-send svn p4 request-pull"
	gitFetchers = "fetch pull ls-remote fetch-pack"
)

// git checks the arguments of git.
func (c *checker) git(args []string) {
	output := c.output
	globals := parseLeadingOptions(args, "-C -c --git-dir --work-tree --namespace")
	c.subshell(func() {
		for _, dir := range globals.values("-C") {
			c.changeFolder(dir)
		}
		if len(globals.operands) == 0 {
			return
		}
		c.open = c.open || c.isListed(slices.Concat([]string{"git"}, globals.operands))
		subcommand := globals.operands[0]
		parsed := parseOptions(globals.operands[1:], gitOptions(subcommand))
		c.gitReach(subcommand, parsed, globals.operands[1:])
		c.gitFiles(subcommand, parsed)
		if gitChanges(subcommand, parsed) {
			places := slices.Concat(globals.values("--git-dir --work-tree"), c.shell.vars["GIT_DIR"], c.shell.vars["GIT_WORK_TREE"])
			c.paths(Write, append(workTrees(places), ".")...)
			c.gitKeepsUsersWork(subcommand, parsed)
		}
	})
	c.output = output
}

// workTrees replaces each .git folder among places with its working tree, since the guard lets only git write .git.
func workTrees(places []string) []string {
	for i, place := range places {
		if path.Base(place) == ".git" {
			places[i] = path.Dir(place)
		}
	}
	return places
}

// gitOptions lists the options of a subcommand whose value could be mistaken for an operand or an option.
func gitOptions(subcommand string) string {
	switch subcommand {
	case "commit", "stash", "merge":
		return "-m -F --message"
	case "branch", "tag":
		return "-m --contains --merged --no-merged --points-at --sort --format"
	case "log", "show", "diff":
		return "-G -S --grep --output"
	case "restore":
		return "-s --source"
	case "checkout":
		return "-b -B"
	case "clean", "grep":
		return "-e --exclude"
	case "rebase":
		return "-x --exec"
	case "clone":
		return "-b -c -o --branch --depth --origin --reference"
	case "config":
		return "-f --file --type"
	case "archive", "format-patch":
		return "-o --output --output-directory --remote"
	}
	return ""
}

// gitReach denies the subcommands that reach another machine, and checks the commands that git is told to run.
func (c *checker) gitReach(subcommand string, parsed arguments, args []string) {
	action := first(parsed.operands)
	what := "git " + subcommand
	switch {
	case oneOf(subcommand, gitPushers), oneOf(subcommand, "lfs subtree") && oneOf(action, "push lock unlock"):
		c.denyOutward(pushing, what)
	case oneOf(subcommand, gitFetchers), subcommand == "remote" && oneOf(action, "update show prune"),
		subcommand == "clone" && !isLocalRepo(action), subcommand == "archive" && parsed.has("--remote"):
		c.denyOutward(requests, what)
	case subcommand == "config" && parsed.has("--global --system") && gitChanges(subcommand, parsed):
		c.denyOutward(machine, "git config --global")
	case subcommand == "rebase":
		c.scripts(parsed.values("-x --exec"))
	case subcommand == "bisect" && action == "run":
		c.command(args[1:], onPath)
	case subcommand == "submodule" && action == "foreach":
		c.scripts([]string{strings.Join(parseLeadingOptions(args[slices.Index(args, action)+1:], "").operands, " ")})
	case !oneOf(subcommand, gitReaders+" "+gitWriters+" "+gitMixed):
		c.denyUnlisted("\"" + what + "\" is not among git's allowed subcommands, so nothing was run. Use those that read, stage and commit. " +
			"The user can allow it with the setting hench.guard.allowedGitSubcommands.")
	}
}

func isLocalRepo(source string) bool {
	return strings.HasPrefix(source, ".") || strings.HasPrefix(source, "/") || strings.HasPrefix(source, "file://")
}

// gitChanges reports whether a subcommand changes the repo in which it runs.
func gitChanges(subcommand string, parsed arguments) bool {
	action := first(parsed.operands)
	switch subcommand {
	case "branch", "tag":
		return action != "" && !parsed.has("-l --list")
	case "stash":
		return !oneOf(action, "list show")
	case "config":
		return !parsed.has("--get --get-all --get-regexp -l --list") && !oneOf(action, "get list") &&
			(len(parsed.operands) > 1 || parsed.has("-e --edit --unset --unset-all --remove-section"))
	case "remote", "worktree", "submodule", "lfs", "notes":
		return action != "" && !oneOf(action, "list status show summary get-url ls-files env version")
	case "reflog":
		return oneOf(action, "expire delete")
	case "symbolic-ref":
		return len(parsed.operands) > 1
	case "apply":
		return !parsed.has("--check --stat --numstat")
	case "clean":
		return !parsed.has("-n --dry-run")
	}
	return subcommand != "clone" && !oneOf(subcommand, gitReaders)
}

// gitKeepsUsersWork denies the changes that cannot be undone, if the repo is the user's own.
func (c *checker) gitKeepsUsersWork(subcommand string, parsed arguments) {
	if !c.policy.UsersRepo || c.shell.dir != unknown && !within(c.shell.dir, c.files.root) {
		return
	}
	if subcommand == "stash" {
		// `git stash` succeeds with nothing to save, and the `git stash pop` after it would take the user's own stash.
		c.denyOutward(usersStash, "git stash")
	} else if gitDiscards(subcommand, parsed) {
		c.denyOutward(usersWork, "git "+subcommand)
	}
}

// gitDiscards reports whether a subcommand that changes a repo may lose its settings, refs or ignored files.
func gitDiscards(subcommand string, parsed arguments) bool {
	action := first(parsed.operands)
	switch subcommand {
	case "worktree":
		return oneOf(action, "remove prune move")
	case "branch", "tag":
		return parsed.has("-d -D -f -M --delete --force")
	case "clean":
		return parsed.has("-x -X")
	}
	return oneOf(subcommand, "config remote reflog update-ref gc prune")
}

func (c *checker) gitFiles(subcommand string, parsed arguments) {
	specs := parsed.operands
	switch subcommand {
	case "mv":
		c.transfer("mv", slices.Concat([]string{"--"}, specs))
	case "rm":
		c.paths(WriteTree, specs...)
	case "clone":
		c.paths(Write, cmp.Or(first(rest(specs)), "."))
	case "archive", "format-patch":
		c.paths(Write, parsed.values("-o --output --output-directory")...)
	case "restore", "checkout":
		// A revision, or a path that git will look up in the repo, may come from a substitution.
		if !parsed.has("-S --staged") || parsed.has("-W --worktree") {
			c.paths(Write, slices.DeleteFunc(specs, func(spec string) bool { return !isKnown(spec) })...)
		}
	case "diff", "blame", "grep", "log", "show":
		c.paths(Write, parsed.values("--output")...)
		c.paths(Read, specs...)
	}
}
