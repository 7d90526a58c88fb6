package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/gate/runner"
)

func javaScriptTests(project folder) string {
	scripts := gjson.Get(project.read("package.json"), "scripts").Map()
	for _, name := range []string{"test:all", "test"} {
		script := scripts[name].Str
		if strings.TrimSpace(script) != "" && !strings.Contains(script, "no test specified") {
			// "run" matters: "bun test" is bun's own test runner, not the script.
			return packageManager(project) + " run " + name
		}
	}
	return ""
}

// javaScriptPart returns the command that tests a package.
// It returns "" for a script that would find no tests, never end, or need a browser and a running server.
func (t *tree) javaScriptPart(p part, f folder) string {
	command := javaScriptTests(f)
	if command == "" || p.dir == "." {
		return command
	}
	plan := runner.Read(t, p.dir, command)
	cannotPass := slices.ContainsFunc(plan.Steps, func(step runner.Step) bool {
		return matches(`\b(?:playwright|cypress|karma|wdio|detox|ng test|vscode-test)\b|--watch(?:All)?(?:\s|$)`, step.Text)
	})
	if cannotPass || len(plan.Steps) == 0 || len(p.tests()) == 0 && len(plan.Scripts) == 0 {
		return ""
	}
	return command
}

// sharesRunner reports whether a runner that starts above a package finds the package's tests, and is the one that they are written for.
func (t *tree) sharesRunner(step runner.Step, p part) bool {
	name := func(step runner.Step) string {
		words := strings.Fields(strings.TrimSuffix(step.Program(), " run"))
		return path.Base(words[len(words)-1])
	}
	hasOwnPackages := t.root.sub(p.dir).has("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")
	staysInTestFolder := name(step) == "mocha" && !strings.Contains(step.Text, "*")
	return !hasOwnPackages && !staysInTestFolder && slices.ContainsFunc(runner.Read(t, p.dir, p.command).Steps, func(own runner.Step) bool {
		return own.Kind == runner.Tests && name(own) == name(step)
	})
}

// packageManager names the project's package manager by the nearest
// lockfile or declaration, which in a workspace is at its root.
func packageManager(project folder) string {
	for _, f := range project.upToRepoRoot() {
		declared, _, _ := strings.Cut(gjson.Get(f.read("package.json"), "packageManager").Str, "@")
		switch {
		case declared == "npm", declared == "pnpm", declared == "yarn", declared == "bun":
			return declared
		case f.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
			return "pnpm"
		case f.has("bun.lock", "bun.lockb"): // before yarn, whose lockfile bun can also write
			return "bun"
		case f.has("yarn.lock", ".yarnrc.yml"):
			return "yarn"
		case f.has("package-lock.json", "npm-shrinkwrap.json"):
			return "npm"
		}
	}
	return "npm"
}
