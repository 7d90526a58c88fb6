package tools

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// namedFiles checks the files that the common utilities are told to write or print.
func (c checker) namedFiles(program string, args []string, dir string) error {
	switch program {
	case "rm", "rmdir", "unlink", "shred", "tee", "chmod", "chown", "chgrp":
		// A mode or an owner passes as the name of a file.
		return c.files(dir, writeTree, parseOptions(args, "").operands...)
	case "mkdir", "touch", "truncate":
		return c.files(dir, write, parseOptions(args, "-d -r -s -t").operands...)
	case "cp", "install", "mv", "ln":
		return c.transfer(program, args, dir)
	case "sed":
		return c.sed(args, dir)
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				return c.files(dir, write, file)
			}
		}
	case "sort", "tree":
		parsed := parseOptions(args, "-o --output")
		return cmp.Or(c.files(dir, write, parsed.values("-o --output")...), c.printed(dir, parsed.operands))
	case "uniq":
		files := parseOptions(args, "-f -s -w").operands
		return cmp.Or(c.files(dir, write, files[min(1, len(files)):]...), c.printed(dir, files))
	case "grep", "rg":
		parsed := parseOptions(args, "-e -f -g -A -B -C -m --regexp --file --glob --exclude --exclude-dir")
		return c.printed(dir, afterScript(parsed, "-e -f --regexp --file --files"))
	case "cat", "head", "tail", "cut", "diff", "cmp", "jq", "awk", "nl", "od", "base64", "strings":
		return c.printed(dir, parseOptions(args, "").operands)
	}
	return nil
}

// printed refuses blocked files. A command may read outside the project, as every toolchain does.
func (c checker) printed(dir string, names []string) error {
	for _, name := range names {
		file := absolute(dir, name)
		if !exists(file) {
			continue
		}
		if resolved, _ := follow(file); c.paths.isBlocked(resolved) || c.paths.isBlocked(filepath.Clean(file)) {
			return refuseBlocked(name)
		}
	}
	return nil
}

// afterScript returns the operands less the first, unless one of the options gave the script or pattern.
func afterScript(parsed arguments, options string) []string {
	if parsed.has(options) || len(parsed.operands) == 0 {
		return parsed.operands
	}
	return parsed.operands[1:]
}

// transfer checks a copy, a move or a link.
func (c checker) transfer(program string, args []string, dir string) error {
	parsed := parseOptions(args, "-m -S -t --target-directory")
	sources, targets := parsed.operands, parsed.values("-t --target-directory")
	if targets == nil && len(sources) > 1 {
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	err := c.printed(dir, sources)
	// A link is a way to write its source later in the same command line.
	if program == "mv" || program == "ln" || parsed.has("-d -l -s --link --symbolic-link") {
		err = c.files(dir, writeTree, sources...)
	}
	for _, target := range targets {
		if !isFolder(absolute(dir, target)) || parsed.has("-T --no-target-directory") {
			err = cmp.Or(err, c.files(dir, writeTree, target))
			continue
		}
		for _, source := range sources {
			err = cmp.Or(err, c.files(dir, writeTree, target+"/"+path.Base(source)))
		}
	}
	return err
}

// sedWrite finds the file of a w command, or of the w flag of an s command.
var sedWrite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^|[;{}$\d]|[/|#][gpiI\d]*)\s*[wW] +([^\n]+)`)
})

func (c checker) sed(args []string, dir string) error {
	const scriptOptions = "-e -f --expression --file"
	parsed := parseOptions(args, scriptOptions)
	inPlace := parsed.has("-i -I --in-place")
	if inPlace && len(parsed.operands) > 0 && parsed.operands[0] == "" {
		parsed.operands = parsed.operands[1:] // the suffix in BSD's -i ''
	}
	files := afterScript(parsed, scriptOptions)
	scripts := append(parsed.values("-e --expression"), parsed.operands[:len(parsed.operands)-len(files)]...)
	for _, match := range sedWrite().FindAllStringSubmatch(strings.Join(scripts, "\n"), -1) {
		if err := c.files(dir, write, match[1]); err != nil {
			return err
		}
	}
	if inPlace {
		return c.files(dir, writeTree, files...)
	}
	return c.printed(dir, files)
}
