package tools

import (
	"errors"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// These tests only ask the guard. None of their commands is run.

func (p project) verdict(command string) error {
	_, err := p.checker().script(strings.ReplaceAll(command, "PROJECT", p.dir), shellNamed("bash"), p.dir)
	return err
}

func ordinaryCommands() []string {
	return []string{
		"go test ./... 2>&1 | tail -20", `echo "a; unlisted" 'b | $(unlisted)' c\;d`, "FOO=1 npm test", "cd sub && make",
		"go test > out.txt", `echo "$(git rev-parse HEAD)"`, "true", "test -f x", "[ -d sub ] || mkdir -p sub/x", "[[ -f x ]]",
		"go vet &>/dev/null; go test >>log 2>&- <main.go", "go test # unlisted", "go test \\\n  ./...", "go test\nmake\n",
		"cd sub && make && cd .. && ls > log", "cd sub; echo > ../log", "cd sub || exit 1; echo > log", "(cd .rex && ls); echo > log",
		"mkdir new && cd new && echo > log", "cd PROJECT/sub && echo > PROJECT/log", "cd .rex | true; echo > log",
		`cd "$(git rev-parse --show-toplevel)" && go test`, `for d in a b; do (cd "$d" && make); done > log`,
		`while IFS= read -r f; do cat "$f"; done < main.go`, "if go vet; then echo ok > log; fi", "check() { go vet; }; check",
		"cat > log <<'EOF'\n$(unlisted)\nEOF", "git commit -m \"$(cat <<EOF\nText\nEOF\n)\"", "cat <(ls) <<< text", "go test | tee >(tail) log",
		"export CI=1 ENV=test; unset FOO; set -e; echo $((1+2)) ${X:-y}", "./gradlew test", "cd sub && ../gradlew", "cd sub && ./gradlew",
		"env A=1 timeout -s KILL 5 nice -n 3 go test", "time go test", "command -v unlisted", "find . -name '*.go' | xargs -n 1 grep x",
		"find . -exec grep -l x {} +", `find sub -name '*.tmp' -exec rm {} \;`, "find sub -delete", "sh -ec 'go vet && make'",
		"sort -o log main.go", "uniq -c main.go", "sed -n '1,5p' .rex/prd.json", "sed -n '/new file/p' main.go", `sed -n "$n,9p" main.go`,
		"rm -rf sub/* *.go", "cp .rex/prd.json .", "mv sub/a.txt .", "cat ../outside/file", "grep -r .env --exclude-dir secrets .", "echo .env",
		"git --no-pager -C sub log -p", "git add -A", "git commit -am --output", "git diff $(git rev-parse HEAD) -- .rex", "git mv main.go sub",
		"git restore --staged .", "git restore -s HEAD main.go", "git rm 'sub/*.txt'", "git diff --output-indicator-new=x",
	}
}

// refusedCommands are listed by words that the refusal must hold.
func refusedCommands() map[string][]string {
	return map[string][]string{
		"hench.guard.allowedCommands": {
			"unlisted", "go test\nunlisted", "go test; unlisted", "true && unlisted", "false || unlisted", "ls | unlisted", "ls & unlisted",
			"(unlisted)", "{ unlisted; }", "! unlisted", "f() { unlisted; }", "false && unlisted() { :; }; unlisted", "if true; then unlisted; fi",
			"for x in $(unlisted); do :; done", "case x in x) unlisted;; esac", "echo $(unlisted)", "echo `unlisted`", `echo "${x:-$(unlisted)}"`,
			"echo $(( $(unlisted) ))", "cat <(unlisted)", "cat <<EOF\n$(unlisted)\nEOF", "cat <<< $(unlisted)", "X=$(unlisted)", "X=$(unlisted) ls",
			"export X=$(unlisted)", "x=($(unlisted))", "x[$(unlisted)]=1", "echo ${x:$(unlisted)}", "echo ${x/a/$(unlisted)}", "[[ $(unlisted) ]]",
			"time unlisted", "coproc unlisted", `un"list"\ed`, "ls > $(unlisted)",
			"PROJECT/sub/go test", "./go", "../outside/gradlew", "gradlew", "gofmt", "./env go", "sed s/a/b/ main.go", "eval ls", "exec ls", ". ./x", "sudo ls",
			"env unlisted", "env", "env -u go unlisted", "timeout 5 unlisted", "nice -n 1 nohup unlisted", "command unlisted", "ls | xargs -n1 unlisted",
			`find . -exec unlisted {} \;`, `find . -exec ls {} + -exec unlisted {} +`, "sh -c unlisted", "sh -ec 'ls; unlisted'", "bash -c ls",
		},
		"hench.guard.allowedGitSubcommands": {"git push", "git -C sub push", "env git push", "git $X", "git difftool"},
		"fixed":                             {"$X test", "$(echo go) test", "g?", "{go,test}", `sh -c "$X"`, "ls | xargs env", "find . -exec {} +", "export $X", "ls\x00"},
		"may not be set": {
			"PATH=. go", "PATH=.; go", "PATH+=:. go", "LD_PRELOAD=x ls", "GIT_DIR=x git status", "export GIT_PAGER=x", `export "PATH=."`, "env PATH=. go",
			"declare -x CDPATH=.rex", "for PATH in .; do go; done", "read PATH", "printf -v PATH .", "BASH_ENV=x sh", "command export PATH=.",
		},
		"hench.guard.allowOutside": {
			"echo > ../x", "echo >> out/x", "echo > ~/x", "cat < ../outside/file", "cd .. && ls", "cd out", "cd", "cd sub && echo > ../../x",
			"tee ../x", "mkdir ../x", "rm out/*", "cp main.go ../outside", "git -C .. status", "find .. -delete", "(cd sub); echo > ../x",
		},
		"hench.guard.protectedPaths": {
			"echo > .rex/x", "echo 2>.git/config", "echo &>.rex/x", "echo >|.rex/x", "echo >&.rex/x", "cat <>.rex/x", "> .rex/x", "{ ls; } > .rex/x",
			"echo > backlog/x", "echo > dangling", "echo > .Rex/x", `echo > ".r"'e'\x/x`, "echo > .r*/prd.json", "cd .rex && echo > x", "cd .rex; echo > x",
			"{ cd .rex; }; echo > x", "echo $(cd .rex && echo > x)", "sh -c 'echo > .rex/x'", "cd .rex & echo > .rex/x",
			"sort -o .rex/x", "sort -uo.rex/x", "sort --out=.rex/x", "uniq main.go .rex/x", "sed -n -i p .rex/prd.json", "sed -n 'w .rex/x'", "sed -n -e 's/a/b/gw .rex/x'",
			"ls | tee -a .rex/x", "mkdir -p .rex/x", "rm -rf .hench", "rm -r .", "rm -- .{rex,x}", "rm .r*/*", "mv .rex x", "mv x .rex", "cp -t .rex x",
			"cp sub/config.json .hench", "ln -s .rex x", "find -delete", "find .rex -exec rm {} +", "find . -fprint .rex/x", "command time -o .rex/x ls",
			"git mv .rex x", "git rm -r .rex", "git rm '*.json'", "git restore .", "git restore -SW .rex", "git -C .rex rm prd.json",
		},
		"hench.guard.blockedPaths": {"cat .env", "cat keys/key", "tail .e*", "grep x secrets/key", "cat < .env", "echo > secrets/x", "cd secrets", "cp .env x", "git diff .env"},
		"cannot be checked":        {"echo > $X", `rm "$(ls)"`, "ls | xargs rm", "ls | xargs -I% mv % x", "sort --output=$X", "echo > ~root/x", "git rm :/"},
		"no telling": {
			"cd $X && echo > x", "cd new; echo > x", "true || cd .rex; echo > x", "if true; then cd .rex; fi; echo > x", "cd backlog && echo > x",
			"for i in 1 2; do echo > x; cd .rex; done", "f() { echo > x; }", "command cd .rex; echo > x", "cd - && rm x",
		},
		"git's option": {
			"git -c core.pager=x log", "git --git-dir=x status", "git --exec-path=. status", "git --config-env=a=B log", "git diff --output=x", "git log --outp x",
			"git log -m --output=x", "git grep -Ox y", "git rm --pathspec-from-file=x",
		},
		"may not split":   {"env -S 'unlisted x' go", "env -C .rex tee x"},
		"carriage return": {"echo a\r#; unlisted"},
		"backslash":       {"echo a # b \\\nunlisted", "ls | tail # b \\\nunlisted", "echo $(ls # b \\\nunlisted)", "if ls # b \\\nunlisted; then :; fi"},
		"Too many":        {strings.Repeat("env ", 20) + "ls"},
	}
}

func TestOrdinaryWorkPasses(t *testing.T) {
	p := newProject(t)
	for _, command := range ordinaryCommands() {
		if err := p.verdict(command); err != nil {
			t.Errorf("%q: %v", command, err)
		}
	}
}

func (p project) refuses(t *testing.T, words string, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if r, ok := errors.AsType[*refusal](p.verdict(command)); !ok || !strings.Contains(r.reason, words) {
			t.Errorf("%q: got %v, want a refusal with %q", command, p.verdict(command), words)
		}
	}
}

func TestRefusals(t *testing.T) {
	p := newProject(t)
	for words, commands := range refusedCommands() {
		p.refuses(t, words, commands...)
	}
}

func TestAnyCommandLiftsOnlyTheList(t *testing.T) {
	p := newProject(t, func(c *Config) { c.Guard.AnyCommand = true })
	for _, command := range []string{"unlisted | ./other", "git stash", "git config user.name", "sed -i '' s/../x/ main.go", "bash script.sh"} {
		must(t, p.verdict(command))
	}
	for words, commands := range refusedCommands() {
		if !strings.HasSuffix(words, "Commands") && !strings.HasSuffix(words, "Subcommands") {
			p.refuses(t, words, commands...)
		}
	}
	p.refuses(t, "protected", "/bin/rm .rex/x", "sed -i.bak s/a/b/ .rex/x", "eval 'cd .rex'; touch x", "dd of=.rex/x", "git clean -fd", "git checkout -- .")
	p.refuses(t, "git's", "git config core.hooksPath x", "git fetch --upload-pack=x", "git rebase -x x")
}

func TestReviewerOnlyLooks(t *testing.T) {
	p := newProject(t, func(c *Config) { c.ReadOnly = true })
	must(t, p.verdict("git diff | tail; go test 2>/dev/null"))
	p.refuses(t, "only looks", "echo > x", "rm main.go", "git commit -m x", "git add .")
	expect(t, p.do("write_file", input{"path": "x", "content": ""}), "[ERROR] There is no tool")
}

func TestShIsReadAsSh(t *testing.T) {
	p := newProject(t)
	for _, command := range []string{`sh -c 'ls &>x unlisted'`, `sh -c '((unlisted))'`} {
		if p.verdict(command) == nil {
			t.Errorf("%q passed", command)
		}
	}
}

// FuzzCommandGuard checks that no command line that passes calls an unlisted program or redirects into the backlog.
func FuzzCommandGuard(f *testing.F) {
	for _, command := range ordinaryCommands() {
		f.Add(command)
	}
	for _, commands := range refusedCommands() {
		f.Add(commands[0])
	}
	p := newProject(f)
	f.Fuzz(func(t *testing.T, command string) {
		_, _ = splitWords(command)
		if p.verdict(command) != nil {
			return
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil {
			return // PROJECT stood for a path
		}
		for node := range syntax.Preorder(file) {
			switch node := node.(type) {
			case *syntax.FuncDecl:
				return
			case *syntax.CallExpr:
				if len(node.Args) > 0 && node.Args[0].Lit() == "unlisted" {
					t.Errorf("%q passed", command)
				}
			case *syntax.Redirect:
				if node.Op == syntax.RdrOut && node.Word.Lit() == ".rex/x" && !strings.Contains(command, "cd") {
					t.Errorf("%q passed", command)
				}
			}
		}
	})
}
