package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// RerunScripts makes the next Install run the project's own install scripts again. Call it when what they built is gone.
func (i *Installer) RerunScripts() {
	for key, r := range i.state.Targets {
		r.Scripts = ""
		i.state.Targets[key] = r
	}
	_ = i.state.save(i.stateFile) // the next Install saves again, and reports a failure
}

// script is a postinstall or prepare script of the project's own. Many projects build their code in one.
type script struct{ dir, name, text string }

// scripts lists the install scripts of a tree in the slot at root, in the order in which they run.
func (t *tree) scripts(root string) (scripts []script) {
	if t.folder != nodeModules {
		return nil
	}
	for _, member := range inBuildOrder(join(root, t.dir)) {
		dir := join(root, t.dir, member)
		for _, name := range []string{"postinstall", "prepare"} {
			if text := gjson.GetBytes(read(dir, "package.json"), "scripts."+name).Str; text != "" {
				scripts = append(scripts, script{dir, name, text})
			}
		}
	}
	return scripts
}

func digestScripts(scripts []script) string { return digestText(fmt.Sprint(scripts)) }

// runScripts runs a tree's install scripts, unless they have run already.
// A failure is left for the gate to judge, and is tried again once the sources have changed.
func (t *tree) runScripts(ctx context.Context, i *Installer, sourcesChanged bool, run Run) (ran bool, err error) {
	r := i.state.Targets[t.key()]
	scripts := t.scripts(i.root)
	isRetry := r.ScriptsFailed && sourcesChanged
	if len(scripts) == 0 || r.Scripts == digestScripts(scripts) && !isRetry {
		return false, nil
	}
	program := "npm"
	if m, locked := t.lockedManager(join(i.root, t.dir)); locked && m.available() {
		program, _, _ = strings.Cut(m.frozen, " ")
	}
	r.ScriptsFailed = false
	for _, s := range scripts {
		if run(ctx, s.dir, program+" run "+s.name) != nil {
			r.ScriptsFailed = true
		}
		if ctx.Err() != nil {
			return true, ctx.Err()
		}
	}
	r.Scripts = digestScripts(scripts)
	i.state.Targets[t.key()] = r
	return true, nil
}

// inBuildOrder lists the members of the workspace in dir, each after those that it depends on, and then the root.
func inBuildOrder(dir string) []string {
	all := slices.DeleteFunc(members(dir), func(member string) bool { return member == "." })
	manifests := map[string]gjson.Result{}
	byName := map[string]string{}
	for _, member := range all {
		manifests[member] = gjson.ParseBytes(read(dir, member, "package.json"))
		byName[manifests[member].Get("name").Str] = member
	}
	var ordered []string
	entered := map[string]bool{}
	var visit func(member string)
	visit = func(member string) {
		if member == "" || entered[member] {
			return
		}
		entered[member] = true
		for _, name := range manifests[member].Get("[dependencies.@keys,devDependencies.@keys]|@flatten").Array() {
			visit(byName[name.Str])
		}
		ordered = append(ordered, member)
	}
	for _, member := range all {
		visit(member)
	}
	return append(ordered, ".")
}
