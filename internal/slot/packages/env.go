package packages

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"mvdan.cc/sh/v3/syntax"

	"hench/internal/shell"
)

// variables is an environment, by name.
type variables map[string]string

func parseVariables(environ []string) variables {
	vars := variables{}
	for _, pair := range environ {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			vars[name] = value
		}
	}
	return vars
}

func (i *Installer) toSlot() mapping { return mapping{from: i.checkout.spellings, to: i.root} }

// Env returns the variables, as KEY=value, that differ in the slot from hench's own.
// It depends on the slot's files, so ask for it when a process is about to start.
func (i *Installer) Env() []string {
	if i.lent {
		return nil
	}
	theirs := i.checkout.vars
	ours := variables{}
	for name, value := range theirs {
		if !describesHench(name) {
			value = i.toSlot().applyIf(value, i.hasPath)
		}
		ours[name] = value
	}
	for _, env := range i.checkout.environments {
		env.activate(ours, i.thinPrefix(env))
	}

	// Each slot gets its own folder for these, or it would take another slot's output, or the user's, for its own.
	for _, name := range []string{"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "UV_PROJECT_ENVIRONMENT"} {
		value := ours[name]
		if value != "" && !filepath.IsLocal(value) && !within(i.root, value) && !within(i.private, value) {
			ours[name] = filepath.Join(i.private, strings.ToLower(name))
		}
	}
	if ours["CARGO_TARGET_DIR"] == "" && i.checkout.cargoSharesOutput {
		ours["CARGO_TARGET_DIR"] = filepath.Join(i.private, "cargo_target_dir")
	}
	if theirs["GOWORK"] != "" && i.checkout.outerGoWork() != "" {
		ours["GOWORK"] = i.goWork()
	}

	var changed []string
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		if ours[name] != theirs[name] {
			changed = append(changed, name+"="+ours[name])
		}
	}
	return changed
}

// describesHench reports whether a variable is about hench's own process, or is set for each child.
func describesHench(name string) bool {
	return slices.Contains([]string{"HOME", "PWD", "OLDPWD", "TMPDIR", "_"}, name) ||
		strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "HENCH_") || strings.HasPrefix(name, "XDG_")
}

// hasPath reports whether a path in the checkout should be pointed at the slot.
// That is so if the slot has the path, if the checkout lacks it too, or if it is in a package folder.
func (i *Installer) hasPath(rest string) bool {
	rel := path.Join(".", filepath.ToSlash(rest))
	return exists(i.root, rel) || !exists(i.checkout.root, rel) ||
		slices.ContainsFunc(upward(rel), func(dir string) bool { return IsFolder(i.checkout.root, dir) })
}

// configSharesCargoOutput reports whether a file of Cargo's settings names a build folder outside the project.
func (c *Checkout) configSharesCargoOutput() bool {
	folders := []string{cmp.Or(c.vars["CARGO_HOME"], filepath.Join(c.vars["HOME"], ".cargo"))}
	for dir := join(c.root, c.project); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, ".cargo"))
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		var config struct {
			Build struct {
				TargetDir string `toml:"target-dir"`
			}
		}
		_ = toml.Unmarshal(read(folder, "config.toml"), &config) // Cargo reports a malformed file
		dir := config.Build.TargetDir
		return dir != "" && (!filepath.IsLocal(dir) || !within(c.root, folder))
	})
}

// Rewrite points a gate's command at the slot, where it names the checkout or a program of the user's Python environment.
func (i *Installer) Rewrite(command string) string {
	if i.lent {
		return command
	}
	for _, env := range i.checkout.environments {
		if thin := i.thinPrefix(env); env.inCheckout == "" {
			for _, bin := range env.bins {
				programs := mapping{from: []string{bin}, to: join(thin, "bin")}
				command = rewriteCommand(command, programs, func(rest string) bool { return rest != "" && exists(programs.to, rest) })
			}
		}
	}
	return rewriteCommand(command, i.toSlot(), func(string) bool { return true })
}

// rewriteCommand applies a mapping, and quotes the new folder where the command has the old one bare.
func rewriteCommand(command string, m mapping, keep func(rest string) bool) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || shell.Quote(m.to) == m.to {
		return m.applyIf(command, keep)
	}
	bare := mapping{from: m.from, to: shell.Quote(m.to)}
	var out strings.Builder
	var at uint
	for node := range syntax.Preorder(file) {
		word, ok := node.(*syntax.Word)
		if !ok {
			continue
		}
		for _, part := range word.Parts {
			if literal, ok := part.(*syntax.Lit); ok && literal.Pos().Offset() >= at {
				start := literal.Pos().Offset()
				out.WriteString(m.applyIf(command[at:start], keep))
				at = literal.End().Offset()
				out.WriteString(bare.applyIf(command[start:at], keep))
			}
		}
	}
	return out.String() + m.applyIf(command[at:], keep)
}
