package guard

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxSteps     = 50_000 // statements checked in one command line
	maxLoopItems = 100    // a longer list is checked as one unknown item
)

// checker follows a command line as the shell would run it, and keeps the first denial.
type checker struct {
	policy Policy
	files  *Files
	shell  shell
	err    error

	open      bool // the command at hand needs no place in the safe set
	input     stream
	output    string // what the latest command prints
	functions map[string]*function
	nesting   int // how many commands the one at hand is run by
	steps     int
}

// shell is the state that a subshell's changes do not carry over to its parent. Any part of it may be unknown.
type shell struct {
	dir    string
	before []string // the folders that `cd -` and popd return to, the latest last
	vars   map[string][]string
}

// stream is a command's standard input.
type stream struct {
	text string // the lines of a pipe or a here-document
	file string
}

type function struct {
	body            *syntax.Stmt
	called, running bool
}

func newShell(dir string) shell {
	return shell{dir: filepath.Clean(dir), vars: map[string][]string{"HOME": {homeFolder()}, "TMPDIR": {os.TempDir()}}}
}

func homeFolder() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	return unknown
}

func (c *checker) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// subshell runs check and forgets what it did to the shell.
func (c *checker) subshell(check func()) {
	saved := c.shell
	c.shell.vars = maps.Clone(saved.vars)
	check()
	c.shell = saved
}

// conditional runs check for commands that the shell may skip.
// A variable or folder that they change is unknown afterwards, but a variable that only they set keeps its value.
func (c *checker) conditional(check func()) {
	var after shell
	c.subshell(func() {
		check()
		after = c.shell
	})
	if after.dir != c.shell.dir {
		c.shell.dir = c.eitherFolder(after.dir, c.shell.dir)
	}
	for name, value := range after.vars {
		if old, set := c.shell.vars[name]; set && !slices.Equal(old, value) {
			value = []string{unknown}
		}
		c.shell.vars[name] = value
	}
}

// eitherFolder returns a placeholder for a folder that is a or b.
func (c *checker) eitherFolder(a, b string) string {
	if within(a, c.files.root) && within(b, c.files.root) {
		return filepath.Join(c.files.root, unknown)
	}
	return unknown
}

// script checks shell source.
func (c *checker) script(source string) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		c.fail(fmt.Errorf("The command is not valid for bash: %w", err))
		return
	}
	// The parser and a real shell disagree on carriage returns, NULs and comments that end in a backslash.
	if strings.ContainsAny(source, "\r\x00") {
		c.fail(Deny("The command holds a carriage return or a NUL. Write those as escapes, and end lines with a line feed alone."))
	}
	for node := range syntax.Preorder(file) {
		if comment, ok := node.(*syntax.Comment); ok && strings.HasSuffix(comment.Text, "\\\n") {
			c.fail(Deny("A comment ends in a backslash, which does not continue the line. Take the comment out."))
		}
	}
	c.statements(file.Stmts)
	if c.nesting > 0 {
		return
	}
	// Functions that were never called are checked too, since a shell that outlasts the command line may call them.
	for _, name := range slices.Sorted(maps.Keys(c.functions)) {
		if f := c.functions[name]; !f.called {
			c.callFunction(f, []string{unknown})
		}
	}
}

func (c *checker) statements(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		c.statement(stmt)
	}
}

func (c *checker) statement(stmt *syntax.Stmt) {
	if c.steps++; c.steps > maxSteps {
		c.fail(Deny("The command line is too long to check. Split it into several."))
	}
	if c.err != nil {
		return
	}
	input := c.input
	for _, redirect := range stmt.Redirs {
		c.redirection(redirect)
	}
	if stmt.Background {
		c.subshell(func() { c.compound(stmt.Cmd) })
	} else {
		c.compound(stmt.Cmd)
	}
	c.input = input
}

func (c *checker) compound(cmd syntax.Command) {
	c.output = unknown
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		c.call(cmd)
	case *syntax.BinaryCmd:
		c.pair(cmd)
	case *syntax.Block:
		c.statements(cmd.Stmts)
	case *syntax.Subshell:
		c.subshell(func() { c.statements(cmd.Stmts) })
	case *syntax.IfClause:
		c.statements(cmd.Cond)
		c.conditional(func() { c.statements(cmd.Then) })
		if cmd.Else != nil {
			c.conditional(func() { c.compound(cmd.Else) })
		}
	case *syntax.CaseClause:
		c.inside(cmd.Word)
		for _, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				c.inside(pattern)
			}
			c.conditional(func() { c.statements(item.Stmts) })
		}
	case *syntax.WhileClause:
		c.loop(slices.Concat(cmd.Cond, cmd.Do))
	case *syntax.ForClause:
		c.forLoop(cmd)
	case *syntax.DeclClause:
		for _, assign := range cmd.Args {
			c.assign(assign)
		}
	case *syntax.FuncDecl:
		c.define(cmd)
	default:
		c.inside(cmd)
	}
}

func (c *checker) pair(cmd *syntax.BinaryCmd) {
	switch cmd.Op {
	case syntax.AndStmt:
		c.statement(cmd.X)
		c.statement(cmd.Y)
	case syntax.OrStmt:
		c.statement(cmd.X)
		output := c.output
		c.conditional(func() { c.statement(cmd.Y) })
		c.output = output
	default:
		c.subshell(func() { c.statement(cmd.X) })
		c.input = stream{text: c.output}
		c.subshell(func() { c.statement(cmd.Y) })
	}
}

// loop checks a body twice, since its second round starts with what the first has changed.
func (c *checker) loop(body []*syntax.Stmt) {
	for range 2 {
		c.conditional(func() { c.statements(body) })
	}
}

func (c *checker) forLoop(cmd *syntax.ForClause) {
	list, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		c.inside(cmd.Loop)
		c.loop(cmd.Do)
		return
	}
	items := c.fields(list.Items...)
	if !list.InPos.IsValid() {
		items = c.variable("@")
	}
	if len(items) > maxLoopItems {
		items = []string{someFileIn(filepath.Dir(items[0]))}
	}
	for _, item := range items {
		c.shell.vars[list.Name.Value] = []string{item}
		c.statements(cmd.Do)
	}
	if len(items) == 0 {
		c.shell.vars[list.Name.Value] = []string{unknown}
		c.loop(cmd.Do)
	}
}

// inside checks the statements and substitutions in any node.
func (c *checker) inside(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			c.conditional(func() { c.statement(node) })
			return false
		case *syntax.CmdSubst:
			c.substitute(node.Stmts)
			return false
		case *syntax.ProcSubst:
			c.substitute(node.Stmts)
			return false
		}
		return true
	})
}

// substitute checks the statements of a substitution, and returns what they print.
func (c *checker) substitute(stmts []*syntax.Stmt) string {
	c.output = unknown
	c.subshell(func() { c.statements(stmts) })
	return c.output
}

func (c *checker) call(call *syntax.CallExpr) {
	assign := func() {
		for _, assign := range call.Assigns {
			c.assign(assign)
		}
	}
	args := c.fields(call.Args...)
	if len(args) == 0 {
		assign()
		return
	}
	// Assignments before a command last only for that command.
	saved := maps.Clone(c.shell.vars)
	assign()
	c.command(args, onPath)
	for _, assign := range call.Assigns {
		name := assign.Name.Value
		if old, set := saved[name]; set {
			c.shell.vars[name] = old
		} else {
			delete(c.shell.vars, name)
		}
	}
}

func (c *checker) assign(assign *syntax.Assign) {
	if assign.Name == nil || assign.Naked || assign.Index != nil {
		c.inside(assign)
		return
	}
	name, value := assign.Name.Value, []string{""}
	switch {
	case assign.Array != nil:
		value = nil
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				value = append(value, c.fields(element.Value)...)
			}
		}
		if assign.Append {
			value = slices.Concat(c.variable(name), value)
		}
	case assign.Value != nil:
		value[0] = c.text(assign.Value)
		if assign.Append {
			value[0] = first(c.variable(name)) + value[0]
		}
	}
	c.shell.vars[name] = value
}

func (c *checker) define(decl *syntax.FuncDecl) {
	if c.functions == nil {
		c.functions = map[string]*function{}
	}
	if decl.Name != nil {
		c.functions[decl.Name.Value] = &function{body: decl.Body}
	}
}

func (c *checker) callFunction(f *function, args []string) {
	outer := c.variable("@")
	c.shell.vars["@"] = args
	f.called = true
	f.running = true
	c.statement(f.body)
	f.running = false
	c.shell.vars["@"] = outer
}

func (c *checker) redirection(redirect *syntax.Redirect) {
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		c.input = stream{text: c.document(redirect.Hdoc)}
		return
	case syntax.WordHdoc:
		c.input = stream{text: c.text(redirect.Word)}
		return
	default:
	}
	target := c.text(redirect.Word)
	duplicates := redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut
	switch {
	case duplicates && (strings.Trim(target, "0123456789-") == "" || target == unknown):
	case strings.HasPrefix(target, "/dev/tcp/") || strings.HasPrefix(target, "/dev/udp/"):
		if !isLoopback(target[len("/dev/tcp/"):]) {
			c.denyOutward(requests, target)
		}
	case redirect.Op == syntax.RdrIn && target == pipe:
		c.input = stream{text: c.output}
	case redirect.Op == syntax.RdrIn:
		c.input = stream{text: unknown, file: target}
		c.paths(Read, target)
	default:
		c.paths(Write, target)
		// bash expands a glob here if one file matches.
		if strings.ContainsAny(redirect.Word.Lit(), "*?[") {
			c.paths(Write, c.fields(redirect.Word)...)
		}
	}
}
