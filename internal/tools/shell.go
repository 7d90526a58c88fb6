package tools

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hench/internal/proc"
)

// A shell must be read in its own grammar: to sh, `a &>f b` is two commands.
type shell struct {
	program string
	grammar syntax.LangVariant
}

func shellNamed(program string) shell {
	if program == "sh" || program == "dash" {
		return shell{program, syntax.LangPOSIX}
	}
	return shell{program, syntax.LangBash}
}

// installedShell prefers bash, which is what models write.
func installedShell() shell {
	if proc.Installed("bash") {
		return shellNamed("bash")
	}
	return shellNamed("sh")
}

// parse refuses the two things that the parser and a shell are known to read differently.
func (sh shell) parse(source string) (*syntax.File, error) {
	if !isKnown(source) {
		return nil, refuse("A command line, and one given to a shell or to eval, must be fixed text. Write it out.")
	}
	// To a shell it is part of a word, not a space.
	if strings.Contains(source, "\r") {
		return nil, refuse("The command holds a carriage return. End its lines with a line feed alone.")
	}
	file, err := syntax.NewParser(syntax.Variant(sh.grammar), syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return nil, fmt.Errorf("The command is not valid for %s: %w", sh.program, err)
	}
	for node := range syntax.Preorder(file) {
		// To a shell the next line is a new command, not more arguments.
		if comment, ok := node.(*syntax.Comment); ok && strings.HasSuffix(comment.Text, "\\\n") {
			return nil, refuse("A comment ends in a backslash, which does not continue the line. Take the comment out.")
		}
	}
	return file, nil
}

// checker applies the guard to one command line, following it from folder to folder.
type checker struct {
	guard     Guard
	paths     *paths
	shell     shell
	functions []string // those that are sure to be defined by now
	nesting   int      // how many commands the one at hand is run by
}

// place is the folder that the shell is in after a statement. Either may be unknown.
type place struct {
	onSuccess string
	always    string
}

func at(dir string) place { return place{dir, dir} }

// either is the folder when it may be a or b.
func either(a, b string) string {
	if a != b {
		return unknown
	}
	return a
}

// script checks a command line that starts in dir.
func (c checker) script(source string, sh shell, dir string) (place, error) {
	file, err := sh.parse(source)
	if err != nil {
		return place{}, err
	}
	c.shell, c.functions = sh, nil
	end := at(dir)
	for _, stmt := range file.Stmts {
		if end, err = c.statement(stmt, end.always); err != nil {
			break
		}
		if function, ok := stmt.Cmd.(*syntax.FuncDecl); ok && function.Name != nil && !stmt.Background {
			c.functions = append(c.functions, function.Name.Value)
		}
	}
	return end, err
}

func (c checker) statements(stmts []*syntax.Stmt, dir string) (end place, err error) {
	end = at(dir)
	for _, stmt := range stmts {
		if end, err = c.statement(stmt, end.always); err != nil {
			break
		}
	}
	return end, err
}

func (c checker) statement(stmt *syntax.Stmt, dir string) (end place, err error) {
	for _, redirect := range stmt.Redirs {
		if err := c.redirection(redirect, dir); err != nil {
			return end, err
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
		end = at(dir)
	case *syntax.CallExpr:
		end, err = c.call(cmd, dir)
	case *syntax.BinaryCmd:
		end, err = c.pair(cmd, dir)
	case *syntax.Block:
		end, err = c.statements(cmd.Stmts, dir)
	case *syntax.Subshell:
		_, err = c.statements(cmd.Stmts, dir)
		end = at(dir)
	case *syntax.FuncDecl:
		// There is no telling where it is called, or which command it stands in for.
		end = at(unknown)
		_, err = c.inside(cmd, unknown)
	default:
		// The parts of a branch or a loop may run in any order.
		end = at(dir)
		var moves bool
		if moves, err = c.inside(cmd, dir); err == nil && moves && dir != unknown {
			_, err = c.inside(cmd, unknown)
		}
		if moves {
			end = at(unknown)
		}
	}
	if stmt.Background {
		return at(dir), err
	}
	if stmt.Negated {
		return at(end.always), err
	}
	return end, err
}

func (c checker) pair(cmd *syntax.BinaryCmd, dir string) (place, error) {
	left, err := c.statement(cmd.X, dir)
	if err != nil {
		return left, err
	}
	switch cmd.Op {
	case syntax.AndStmt:
		right, err := c.statement(cmd.Y, left.onSuccess)
		return place{right.onSuccess, either(left.always, right.always)}, err
	case syntax.OrStmt:
		right, err := c.statement(cmd.Y, left.always)
		return at(either(left.always, right.always)), err
	default:
		_, err := c.statement(cmd.Y, dir)
		return at(dir), err
	}
}

// inside checks the statements, substitutions and assignments in any node,
// and reports whether one of them changes the shell's folder.
func (c checker) inside(node syntax.Node, dir string) (moves bool, err error) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if err != nil {
			return false
		}
		switch node := node.(type) {
		case *syntax.Stmt:
			var end place
			end, err = c.statement(node, dir)
			moves = moves || end != at(dir)
			return false
		case *syntax.CmdSubst:
			_, err = c.statements(node.Stmts, dir)
			return false
		case *syntax.ProcSubst:
			_, err = c.statements(node.Stmts, dir)
			return false
		case *syntax.ExtGlob:
			err = refuse("The shell has no extended globs such as !(x). Use a plain glob, or find.")
		case *syntax.Assign:
			if node.Name != nil {
				err = checkVariables(node.Name.Value)
			} else if node.Value != nil {
				err = checkVariables(c.fields([]*syntax.Word{node.Value}, dir)...)
			}
		case *syntax.WordIter:
			err = checkVariables(node.Name.Value)
		}
		return true
	})
	return moves, err
}

func (c checker) call(call *syntax.CallExpr, dir string) (place, error) {
	if _, err := c.inside(call, dir); err != nil || len(call.Args) == 0 {
		return at(dir), err
	}
	args := c.fields(call.Args, dir)
	if len(args) == 0 || strings.ContainsAny(call.Args[0].Lit(), "*?{") {
		args = []string{unknown}
	}
	return c.command(args, dir)
}

func (c checker) redirection(redirect *syntax.Redirect, dir string) error {
	if _, err := c.inside(redirect, dir); err != nil {
		return err
	}
	how := write
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return nil
	case syntax.DplIn, syntax.DplOut:
		if target := redirect.Word.Lit(); target != "" && strings.Trim(target, "0123456789-") == "" {
			return nil
		}
	case syntax.RdrIn:
		how = read
	default:
	}
	return c.files(dir, how, c.fields([]*syntax.Word{redirect.Word}, dir)...)
}

// files checks the files that a command names.
func (c checker) files(dir string, how access, names ...string) error {
	for _, name := range names {
		if oneOf(name, "/dev/null /dev/stdin /dev/stdout /dev/stderr") {
			continue
		}
		if _, err := c.path(dir, name, how); err != nil {
			return err
		}
	}
	return nil
}

func (c checker) path(dir, name string, how access) (string, error) {
	switch {
	case !isKnown(name):
		return "", refuse("A file that the command writes or redirects is named by a variable, a substitution or xargs, " +
			"so it cannot be checked. Write its path out, or use a glob.")
	case dir == unknown && !filepath.IsAbs(name):
		return "", refuse("There is no telling which folder the shell is in when it uses %q. "+
			"Use the cwd parameter, or `cd folder && command` with a fixed folder.", name)
	}
	return c.paths.check(dir, name, how)
}

// changeFolder checks a cd.
func (c checker) changeFolder(args []string, dir string) (place, error) {
	target := cmp.Or(os.Getenv("HOME"), unknown)
	if operands := parseOptions(args, "").operands; len(operands) > 0 {
		target = operands[0]
	}
	if !isKnown(target) || target == "-" || dir == unknown && !filepath.IsAbs(target) {
		return at(unknown), nil
	}
	resolved, err := c.path(dir, target, read)
	switch {
	case err != nil:
		return place{}, err
	case resolved != filepath.Clean(absolute(dir, target)):
		return at(unknown), nil // after a link, `cd ..` and `../file` part ways
	case !isFolder(resolved):
		return place{resolved, unknown}, nil // an earlier command may make it
	}
	return at(resolved), nil
}

// checkVariables refuses those that change what an allowed command runs. It takes names or assignments.
func checkVariables(assignments ...string) error {
	for _, assignment := range assignments {
		name := strings.TrimSuffix(variableName(assignment), "+")
		family, _, inFamily := strings.Cut(name, "_")
		if !isKnown(name) {
			return refuse("The name of a variable must be a fixed word. Write it out.")
		}
		if inFamily && oneOf(family, "GIT LD DYLD BASH") ||
			oneOf(name, "PATH CDPATH HOME XDG_CONFIG_HOME SHELLOPTS BASHOPTS GLOBIGNORE PS4 PAGER EDITOR VISUAL") {
			return refuse("%s may not be set, since it changes what commands run. Run the command without it.", name)
		}
	}
	return nil
}
