package guard_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hench/internal/guard"
)

// These tests only ask the guard. None of their commands is run.

// newPolicy makes a checkout with a backlog, a secret, scripts, and links to the backlog and to a folder outside.
func newPolicy(t testing.TB) guard.Policy {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, content := range map[string]string{
		"main.go": "", "sub/a.txt": "", "src/a.js": "", ".rex/prd.json": "", ".git/config": "", "secrets/key": "", ".env": "",
		"scripts/x.sh": "", "scripts/deploy.sh": "", "gradlew": "", "node_modules/.bin/project-tool": "", "node_modules/.bin/wrangler": "",
		"Makefile": "X := 1\nunit: a\ndeploy: unit\n", "package.json": `{"scripts":{"test:unit":"","deploy":"","publish":""}}`,
	} {
		file := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, []byte(content), 0o755))
	}
	for link, target := range map[string]string{"out": "/elsewhere", "backlog": ".rex"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	t.Setenv("HOME", "/home/someone")
	return guard.Policy{Root: root, Protected: []string{".rex", ".git"}, Blocked: []string{"secrets/**", "**/.env"}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ordinaryCommands(t testing.TB) []string {
	data, err := os.ReadFile("testdata/ordinary.txt")
	must(t, err)
	var commands []string
	for line := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n") {
		if more, goesOn := strings.CutPrefix(line, "\t"); goesOn || line == "" {
			commands[len(commands)-1] += "\n" + more
		} else if !strings.HasPrefix(line, "#") {
			commands = append(commands, line)
		}
	}
	return commands
}

type outwardCommand struct{ line, reason string }

func outwardCommands(t testing.TB) []outwardCommand {
	data, err := os.ReadFile("testdata/outward.txt")
	must(t, err)
	var commands []outwardCommand
	var reason string
	for line := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n") {
		if words, ok := strings.CutPrefix(line, "## "); ok {
			reason = words
		} else if !strings.HasPrefix(line, "#") {
			commands = append(commands, outwardCommand{line, reason})
		}
	}
	return commands
}

func check(p guard.Policy, line string) error {
	return p.Check(strings.ReplaceAll(line, "ROOT", p.Root), p.Root)
}

func allows(t *testing.T, p guard.Policy, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if err := check(p, line); err != nil {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func denies(t *testing.T, p guard.Policy, reason string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		err := check(p, line)
		if denial, ok := errors.AsType[*guard.Denial](err); !ok || !strings.Contains(denial.Reason, reason) {
			t.Errorf("%q: got %v, want a denial with %q", line, err, reason)
		}
	}
}

func TestOrdinaryCommandsAreAllowed(t *testing.T) {
	p := newPolicy(t)
	for _, p.Confined = range []bool{false, true} {
		allows(t, p, ordinaryCommands(t)...)
	}
}

func TestOutwardCommandsAreDenied(t *testing.T) {
	p := newPolicy(t)
	// These are what the templates and n-dx's settings list. They are in the safe set, so they open nothing.
	p.Allowed = []string{"npm", "npx", "node", "git", "go", "make", "sh", "bash", "env", "npm run", "cargo", "python"}
	open := guard.Policy{Root: p.Root, Open: true}
	for _, command := range outwardCommands(t) {
		denies(t, p, command.reason, command.line)
		allows(t, open, command.line)
	}
}

func TestEveryPartOfALineIsChecked(t *testing.T) {
	denies(t, newPolicy(t), "",
		"f() { unlisted; }", "for x in $(unlisted); do :; done", "for x in; do unlisted; done", "case $(unlisted) in x) ;; esac", "echo `unlisted`",
		`echo "${x:-$(unlisted)}"`, "echo $(( $(unlisted) ))", "cat <<E\n$(unlisted)\nE", "cat <<< $(unlisted)", "X=$(unlisted) ls",
		"export X=$(unlisted)", "x=($(unlisted))", "x[$(unlisted)]=1", "echo ${x:$(unlisted)}", "echo ${x/a/$(unlisted)}", "[[ $(unlisted) ]]",
		"coproc unlisted", `un"list"\ed`, "ls > ./$(unlisted)", "X=unlisted; $X", "for x in ls unlisted; do $x; done", "alias a=unlisted",
		"X=ls; if true; then X=unlisted; fi; $X", "X=ls; while true; do $X; X=unlisted; done", "env -S 'unlisted x'", "echo unlisted | sh",
		"flock /tmp/l -c unlisted", "npx -c unlisted", "npx concurrently ls 'npm publish'", "fd -x unlisted", "$(which ssh) prod")
}

func TestWhatTheParserReadsOtherwiseIsDenied(t *testing.T) {
	p := newPolicy(t)
	denies(t, p, "carriage return", "echo a\r#; unlisted")
	denies(t, p, "backslash", "echo a # b \\\nunlisted")
	denies(t, p, "Too many", strings.Repeat("env ", 20)+"ls")
	denies(t, p, "too long", "for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do :; done; done; done")
	if err := check(p, "echo 'open"); err == nil || !strings.Contains(err.Error(), "not valid") {
		t.Errorf("got %v", err)
	}
}

func TestAllowedAddsToTheSet(t *testing.T) {
	p := newPolicy(t)
	p.Allowed = []string{"docker compose", "curl", "git fetch", "npm run deploy:preview", "./scripts/deploy.sh", "unlisted", "hench task", "rsync", "wrangler"}
	allows(t, p, "docker compose up", "timeout 5 curl example.com", "git -C sub fetch", "npm run deploy:preview", "cd sub && ../scripts/deploy.sh",
		"unlisted x", "hench task list", "rsync a b:c", "npx wrangler dev")
	denies(t, p, "nothing was run", "docker run x", "git push", "npm run deploy", "hench run", "unlisted $(ssh prod)", "docker compose up; ssh prod")
	denies(t, p, "outside the checkout", "curl -o /etc/x example.com")
}

func TestInstalledPackagesAreAllowed(t *testing.T) {
	p := newPolicy(t)
	denies(t, p, "not among", "pkgsite")
	bin := t.TempDir()
	t.Setenv("GOBIN", bin)
	for _, name := range []string{"pkgsite", "gh"} {
		must(t, os.WriteFile(filepath.Join(bin, name), nil, 0o755))
	}
	allows(t, p, "pkgsite -http :8080")
	denies(t, p, "a forge", "gh pr merge")
}

func TestPathsAreGuardedWhereWritesAreNotConfined(t *testing.T) {
	p := newPolicy(t)
	for reason, lines := range map[string][]string{
		"outside the checkout": {
			"echo > /etc/x", "echo >> out/x", "echo >> ~/.bashrc", `rm -rf "$HOME/x"`, "cd / && rm x", "cd; touch x", "D=/srv; mkdir $D/x", "cp main.go /usr/bin",
			"git -C /srv/repo commit -m x", "GIT_DIR=/srv/repo/.git git add .", "find /srv -name x -delete", "find /srv | xargs rm", "sed -i s/a/b/ /etc/x",
			"tar -xf a.tar -C /opt", "for d in sub /srv; do rm $d/x; done", "env -C /srv touch x", "perl -pi -e 1 /etc/x", "chmod 600 ~/x", "rm -rf /$X",
		},
		"cannot be checked": {"echo > $X", `rm -rf "$DIR/"`, "cat list | xargs rm", "echo > ~root/x"},
		"cannot tell":       {"cd $X && echo > x", "cd - && rm x", "if true; then cd /srv; fi; rm x"},
	} {
		denies(t, p, reason, lines...)
		allows(t, guard.Policy{Root: p.Root, Confined: true}, lines...)
		allows(t, guard.Policy{Root: p.Root, AllowOutside: true}, lines...)
		denies(t, guard.Policy{Root: p.Root, Open: true}, reason, lines...)
	}
	p.Writable = []string{"/srv"}
	allows(t, p, "touch /srv/x")
}

func TestProtectedAndBlockedPaths(t *testing.T) {
	p := newPolicy(t)
	for _, p.Confined = range []bool{false, true} {
		denies(t, p, "hench.guard.protectedPaths",
			"echo > .rex/x", "echo 2>.git/config", "echo &>.rex/x", "echo >&.rex/x", "cat <>.rex/x", "{ ls; } > .rex/x", "echo > backlog/x", "echo > .Rex/x",
			"echo > .r*/prd.json", "cd .rex; echo > x", "echo $(cd .rex && echo > x)", "sh -c 'echo > .rex/x'", "eval 'cd .rex'; touch x", "echo > .rex/$X",
			"sort -uo.rex/x", "uniq main.go .rex/x", "sed -i.bak p .rex/prd.json", "sed -n 'w .rex/x'", "ls | tee -a .rex/x", "rm -r .", "rm -- .{rex,x}",
			"mv .rex x", "mv x .rex", "cp -t .rex x", "dd of=.rex/x", "find -delete", "find .rex -exec rm {} +", "ls .rex | xargs rm",
			"git mv .rex x", "git rm -r .rex", "git restore .rex", "git -C .rex rm prd.json")
		denies(t, p, "hench.guard.blockedPaths", "cat .env", "tail .e*", "grep x secrets/key", "cat < .env", "echo > secrets/x", "cd secrets", "cp .env x", "git diff .env")
		allows(t, p, "cat .rex/prd.json", "cp .rex/prd.json .", "grep -r .env --exclude-dir secrets .", "(cd .rex && ls); echo > log")
	}
}

func TestReadOnlyRunsTestsAndChangesNothing(t *testing.T) {
	p := newPolicy(t)
	p.ReadOnly, p.Allowed = true, []string{"git commit"}
	for _, p.Confined = range []bool{false, true} {
		allows(t, p, "go test ./... > /tmp/log 2>&1", "npm test", "./scripts/x.sh", "git diff | tail", "git branch --list 'a*'", "git stash list",
			"d=$(mktemp -d); cp -r . $d; cd $d; sed -i s/a/b/ main.go; git stash")
		denies(t, p, "only looks", "echo > x", "rm main.go", "sed -i s/a/b/ main.go", "git commit -m x", "git stash", "git checkout main", "patch -p1 < a")
		denies(t, p, "cannot be checked", "rm $X")
	}
}

func TestUsersOwnRepoKeepsWhatItHolds(t *testing.T) {
	p := newPolicy(t)
	lines := []string{"git stash clear", "git stash drop", "git stash; npm test; git stash pop", "git stash apply", "git branch -D old", "git config user.name x", "git clean -fdx", "git remote remove origin"}
	allows(t, p, lines...)
	p.UsersRepo = true
	denies(t, p, "user's own repo", lines...)
	allows(t, p, "git stash list", "git archive HEAD | tar -x -C /tmp/old", "git config user.name", "git commit -am x", "cd /tmp/x && git config user.name x")
}

func TestCheckWrite(t *testing.T) {
	root := newPolicy(t).Root
	p := guard.Policy{Root: root, Project: filepath.Join(root, "sub"), Writable: []string{"/srv/cache"}}
	for path, allowed := range map[string]bool{
		"a.txt": true, "../src/b.js": true, root + "/.pre-commit-config.yaml": true, "/tmp/x": true, "/srv/cache/x": true,
		"/srv/cache2": false, "../out/x": false, "/home/someone/.bashrc": false,
	} {
		if err := p.CheckWrite(path); (err == nil) != allowed {
			t.Errorf("%s: got %v", path, err)
		}
	}
	p.ReadOnly = true
	if p.CheckWrite("a.txt") == nil || p.CheckWrite("/tmp/x") != nil {
		t.Error("a reader must be able to write scratch files, and no others")
	}
}

func TestPolicyPassesThroughJSON(t *testing.T) {
	list := []string{"a"}
	want := guard.Policy{
		Root: "/a", Project: "/a/b", Allowed: list, Writable: list, Protected: list, Blocked: list,
		Open: true, Confined: true, AllowOutside: true, ReadOnly: true, UsersRepo: true,
	}
	data, err := json.Marshal(want)
	must(t, err)
	var got guard.Policy
	must(t, json.Unmarshal(data, &got))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestPrefixes(t *testing.T) {
	p := newPolicy(t)
	p.Allowed = []string{"npm", "npx", "npm run", "make", "sh", "git", "docker buildx", "sh check.sh", "unlisted-too"}
	prefixes := p.Prefixes()
	matches := func(line string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line+" ", prefix+" ") })
	}
	gaps := regexp.MustCompile(`^(?:` + strings.Join(guard.OutwardAfterPrefix(), "|") + `)`)
	for _, line := range []string{
		"go test ./...", "mv a b", "npm install a", "npm run test:unit", "make unit", "./scripts/x.sh", "bash scripts/x.sh", "./gradlew test", "git stash",
		"npx project-tool", "uv run pytest", "python3 tests/test_deploy.py", "cargo clippy", "docker buildx ls", "sh check.sh", "unlisted-too", "find . -exec wc {} +",
	} {
		if !matches(line) || gaps.MatchString(line) {
			t.Errorf("%q is not allowed", line)
		}
	}
	lines := []string{"xargs ssh", "env ssh a", "timeout 5 ssh a", "sh -c 'ssh a'", "find . -exec scp {} a: ;", "make unit deploy"}
	for _, command := range outwardCommands(t) {
		if !strings.ContainsAny(command.line, "|>") { // the agent judges each part of those
			lines = append(lines, command.line)
		}
	}
	for _, line := range lines {
		if matches(line) && !gaps.MatchString(line) {
			t.Errorf("%q is allowed", line)
		}
	}

	p.ReadOnly = true
	prefixes = p.Prefixes()
	if !matches("go test") || matches("rm x") || matches("git commit") || matches("sed -i x") {
		t.Error("a reader must be able to run tests, and not to change files")
	}
}
