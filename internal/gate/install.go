package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Install returns the command that installs what the project in dir depends on, or "" if it needs none,
// and a fingerprint of its lockfiles. They may lie as high as root. Home is the user's own copy of the project.
func Install(dir, root, home string) (command, fingerprint string) {
	sum := sha256.New()
	var commands, covered []string
	for at := dir; ; at = filepath.Dir(at) {
		for _, lock := range lockfiles(at, home) {
			data, err := os.ReadFile(filepath.Join(at, lock.name))
			if err != nil {
				continue
			}
			sum.Write(data)
			if lock.install == "" || slices.Contains(covered, lock.language) {
				continue
			}
			if up, _ := filepath.Rel(dir, at); up != "." { // it is made of dots
				lock.install = "(cd " + filepath.ToSlash(up) + " && " + lock.install + ")"
			}
			commands, covered = append(commands, lock.install), append(covered, lock.language)
		}
		if len(at) <= len(root) {
			return strings.Join(commands, " && "), hex.EncodeToString(sum.Sum(nil))
		}
	}
}

type lockfile struct{ language, name, install string }

// lockfiles lists them by preference. Go and Cargo fetch what they need by themselves.
func lockfiles(dir, home string) []lockfile {
	yarn := "yarn install --frozen-lockfile"
	if exists(dir, ".yarnrc.yml") {
		yarn = "yarn install --immutable"
	}
	var pip string
	for _, env := range []string{"venv", ".venv"} {
		if exists(home, env, "pyvenv.cfg") {
			pip = "python3 -m venv " + env + " && " + env + "/bin/pip install -r requirements.txt"
		}
	}
	return []lockfile{
		{"js", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"}, {"js", "yarn.lock", yarn},
		{"js", "bun.lock", "bun install --frozen-lockfile"}, {"js", "bun.lockb", "bun install --frozen-lockfile"},
		{"js", "package-lock.json", "npm ci"}, {"js", "npm-shrinkwrap.json", "npm ci"},
		{"python", "uv.lock", "uv sync --frozen"}, {"python", "poetry.lock", "poetry install"}, {"python", "pdm.lock", "pdm sync"},
		{"python", "Pipfile.lock", "pipenv sync --dev"}, {"python", "requirements.txt", pip},
		{"ruby", "Gemfile.lock", "bundle install"}, {"php", "composer.lock", "composer install"}, {"elixir", "mix.lock", "mix deps.get"},
		{"go", "go.sum", ""}, {"rust", "Cargo.lock", ""},
	}
}
