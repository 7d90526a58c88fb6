package guard

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	grepPatternOptions = "-e -f --regexp --file --files"
	grepOptions        = "-e -f -g -t -A -B -C -m --regexp --file --glob --type --include --exclude --exclude-dir"
)

// paths checks the files that a command names.
func (c *checker) paths(how Access, names ...string) {
	for _, name := range names {
		if oneOf(name, "- /dev/null /dev/stdin /dev/stdout /dev/stderr /dev/tty") || strings.HasPrefix(name, "/dev/fd/") {
			continue
		}
		file := absolute(c.shell.dir, name)
		var err error
		switch {
		case how == Read && !exists(file):
		case strings.HasPrefix(name, unknown) || !filepath.IsAbs(file):
			err = c.unknownPath(name)
		case c.policy.Confined:
			_, err = c.files.resolveAnywhere(c.shell.dir, name, how)
		default:
			_, err = c.files.Resolve(c.shell.dir, name, how)
		}
		if err != nil {
			c.fail(err)
			return
		}
	}
}

func (c *checker) unknownPath(name string) error {
	switch {
	case !c.policy.ReadOnly && (c.policy.Confined || c.policy.AllowOutside):
		return nil
	case isKnown(name):
		return Deny("The guard cannot tell which folder the shell is in when it changes %q. Use `cd` with a fixed folder.", name)
	}
	return Deny("The command changes a file whose path starts with a variable or a substitution, so it cannot be checked. " +
		"Write the path out, or start it with a fixed folder, as in ./$name.")
}

// namedFiles checks the files that the common utilities are told to write or print.
func (c *checker) namedFiles(program string, args []string) {
	switch program {
	case "rm", "rmdir", "unlink", "shred", "rimraf":
		c.paths(WriteTree, parseOptions(args, "").operands...)
	case "chmod", "chown", "chgrp":
		// The first argument is a mode or an owner, unless a mode such as -x was parsed as an option.
		operands := parseOptions(args, "").operands
		c.paths(Write, operands[min(1, max(0, len(operands)-1)):]...)
	case "tee", "sponge":
		c.paths(Write, parseOptions(args, "").operands...)
	case "mkdir", "touch", "truncate", "mkfifo":
		c.paths(Write, parseOptions(args, "-d -m -r -s -t").operands...)
	case "cp", "install", "mv", "ln", "rsync":
		c.transfer(program, args)
	case "sed", "gsed":
		c.sed(args)
	case "perl", "ruby":
		if parsed := parseLeadingOptions(args, "-e -E -I -M -m -r"); parsed.has("-i") {
			c.paths(Write, afterScript(parsed, "-e -E")...)
		}
	case "patch":
		if parsed := parseOptions(args, "-p -i -d -o"); !parsed.has("--dry-run") {
			c.paths(Write, slices.Concat(parsed.values("-d -o"), []string{"."})[0])
		}
	case "tar":
		if parsed := parseOptions(args, "-C -f --directory --file"); parsed.has("-x --extract") || strings.HasPrefix(first(args), "x") {
			c.paths(Write, slices.Concat(parsed.values("-C --directory"), []string{"."})[0])
		}
	case "unzip":
		c.paths(Write, parseOptions(args, "-d").values("-d")...)
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				c.paths(Write, file)
			}
		}
	case "sort", "tree":
		parsed := parseOptions(args, "-o --output")
		c.paths(Write, parsed.values("-o --output")...)
		c.paths(Read, parsed.operands...)
	case "uniq":
		files := parseOptions(args, "-f -s -w").operands
		c.paths(Write, rest(files)...)
		c.paths(Read, files...)
	case "grep", "rg":
		c.paths(Read, afterScript(parseOptions(args, grepOptions), grepPatternOptions)...)
	case "cat", "head", "tail", "cut", "diff", "cmp", "jq", "awk", "nl", "od", "xxd", "base64", "strings", "less", "more", "bat", "tac":
		c.paths(Read, parseOptions(args, "").operands...)
	}
}

// afterScript returns the operands less the first, unless one of the options gave the script or pattern.
func afterScript(parsed arguments, options string) []string {
	if parsed.has(options) {
		return parsed.operands
	}
	return rest(parsed.operands)
}

// transfer checks a copy, a move or a link.
func (c *checker) transfer(program string, args []string) {
	valued := "-m -S -t --target-directory"
	if program == "rsync" {
		valued = rsyncOptions
	}
	parsed := parseOptions(args, valued)
	sources, targets := parsed.operands, []string(nil)
	if program != "rsync" {
		targets = parsed.values("-t --target-directory")
	}
	if targets == nil && len(sources) > 1 {
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	if program == "mv" {
		c.paths(WriteTree, sources...)
	} else {
		c.paths(Read, sources...)
	}
	for _, target := range targets {
		if !isFolder(absolute(c.shell.dir, target)) || parsed.has("-T --no-target-directory") {
			c.paths(WriteTree, target)
			continue
		}
		for _, source := range sources {
			c.paths(Write, target+"/"+path.Base(source))
		}
	}
}

// sedWrite finds the file of a w command, or of the w flag of an s command.
var sedWrite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^|[;{}$\d]|[/|#][gpiI\d]*)\s*[wW] +([^\s|#]+)$`)
})

func (c *checker) sed(args []string) {
	const scriptOptions = "-e -f --expression --file"
	parsed := parseOptions(args, scriptOptions)
	inPlace := parsed.has("-i -I --in-place")
	if inPlace && len(parsed.operands) > 0 && parsed.operands[0] == "" {
		parsed.operands = parsed.operands[1:] // the suffix in BSD's -i ''
	}
	files := afterScript(parsed, scriptOptions)
	scripts := append(parsed.values("-e --expression"), parsed.operands[:len(parsed.operands)-len(files)]...)
	for _, match := range sedWrite().FindAllStringSubmatch(strings.Join(scripts, "\n"), -1) {
		c.paths(Write, match[1])
	}
	if inPlace {
		c.paths(WriteTree, files...)
	} else {
		c.paths(Read, files...)
	}
}
