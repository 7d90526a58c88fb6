package gate

import (
	"strings"

	"github.com/tidwall/gjson"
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

// packageManager goes by the nearest sign, which in a workspace lies at its root.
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

func javaScriptCommands(project folder) []string {
	manager := packageManager(project)
	commands := []string{manager, "node", "npx"}
	if manager == "bun" {
		commands = append(commands, "bunx")
	}
	for _, tool := range []string{"tsc", "jest", "vitest", "mocha", "eslint", "prettier"} {
		commands = append(commands, tool, "node_modules/.bin/"+tool, "./node_modules/.bin/"+tool)
	}
	return commands
}
