package rank

import (
	"path"
	"strings"
	"unicode"
)

// declaration is a line that introduces a function, a type, a constant, a test or a document's section.
type declaration struct {
	line   int // from 0
	parent int // the index of the enclosing declaration, or -1
	indent int
	kind   declarationKind
}

type declarationKind uint8

const (
	noDeclaration declarationKind = iota
	function
	container // a class, or anything else that holds methods
	value
	valueGroup // Go's `const (`, which is never shown itself
)

// declarationsOf returns the declarations in a file.
// For each line, it also returns the index of the declaration that the line belongs to, or -1.
// It goes by keywords and indentation, which serves most languages and needs no file to be well formed.
func declarationsOf(name string, lines []string) (found []declaration, owners []int) {
	if isMarkdown(name) {
		return headingsOf(lines)
	}
	extension := strings.ToLower(path.Ext(name))
	owners = make([]int, len(lines))
	scanner := codeScanner{syntax: syntaxOf(extension)}
	current, preamble := -1, 0 // the comments and attributes from line preamble on belong to the declaration that follows
	for i, line := range lines {
		code := scanner.code(line)
		owners[i] = current
		if code == "" || isAttribute(code) {
			if isBlank := strings.TrimSpace(line) == ""; isBlank && scanner.closer == "" {
				preamble = i + 1
			}
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		for current >= 0 && indent <= found[current].indent && !continuesDeclaration(code) {
			current = found[current].parent
		}
		at := lineContext{extension: extension, bareMethods: scanner.bareMethods, atTop: indent == 0}
		if current >= 0 {
			at.in = found[current].kind
		}
		at.braceFollows = i+1 < len(lines) && strings.TrimSpace(lines[i+1]) == "{"
		if kind := at.kindOf(code); kind != noDeclaration {
			found = append(found, declaration{line: i, parent: current, indent: indent, kind: kind})
			current = len(found) - 1
			for above := preamble; above < i; above++ {
				owners[above] = current
			}
		}
		owners[i] = current
		preamble = i + 1
	}
	return found, owners
}

// isAttribute reports whether a line is an annotation or a directive such as #include.
// JavaScript's `#method() {` is neither.
func isAttribute(code string) bool {
	return code[0] == '@' || code[0] == '#' && !strings.HasSuffix(code, "{")
}

func continuesDeclaration(code string) bool {
	switch code {
	case "where", "public:", "private:", "protected:":
		return true
	}
	return strings.IndexByte(")]{>", code[0]) >= 0 || code[0] == '}' && strings.HasSuffix(code, "{")
}

func headingsOf(lines []string) (found []declaration, owners []int) {
	fenced := false
	for i, line := range lines {
		fenced = fenced != (strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"))
		if !fenced && strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " ") {
			found = append(found, declaration{line: i, parent: -1, kind: value})
		}
		owners = append(owners, len(found)-1)
	}
	return found, owners
}

// lineContext is what the lines around a line, and its file, say about it.
type lineContext struct {
	extension    string
	bareMethods  bool
	atTop        bool
	in           declarationKind
	braceFollows bool
}

func (p lineContext) kindOf(code string) declarationKind {
	word, rest := withoutModifiers(code)
	if word == "" {
		return noDeclaration
	}
	if p.extension == ".go" {
		return p.kindInGo(word, rest)
	}
	name, _ := cutName(strings.TrimLeft(rest, " *!"))
	named := name != "" && (rest[0] == ' ' || rest[0] == '*' || rest[0] == '!')
	switch word {
	case "def", "defp", "defmacro", "fn", "fun", "func", "function", "sub", "proc", "macro_rules":
		if named || p.atTop && word == "function" {
			return function
		}
	case "class", "struct", "enum", "union", "trait", "interface", "impl", "object", "record", "protocol", "extension",
		"namespace", "module", "mod", "defmodule", "message", "service":
		// A line that ends in a semicolon only names something that is declared elsewhere.
		if hasBody := !strings.HasSuffix(code, ";") || word == "struct"; named && hasBody || word == "impl" && strings.HasPrefix(rest, "<") {
			return container
		}
	case "type", "typedef":
		if named && p.in != function {
			return value
		}
	case "describe", "it", "test":
		if _, arguments, _ := strings.Cut(rest, "("); p.bareMethods && strings.IndexAny(arguments, "'\"`") == 0 && strings.HasSuffix(code, "{") {
			return function
		}
	case "const", "let", "var", "val":
		if named {
			return p.kindOfBinding(rest)
		}
	case "if", "else", "for", "foreach", "while", "do", "switch", "case", "catch", "try", "with", "return", "throw", "new", "await", "yield",
		"using", "lock", "synchronized", "when", "guard", "import", "super":
		return noDeclaration
	}
	return p.kindWithoutKeyword(word + rest)
}

func (p lineContext) kindInGo(word, rest string) declarationKind {
	switch {
	case !p.atTop && p.in == valueGroup:
		return value
	case !p.atTop:
	case word == "func":
		return function
	case word == "type" || word == "const" || word == "var":
		if rest == " (" {
			return valueGroup
		}
		return value
	}
	return noDeclaration
}

// kindOfBinding classifies the text after a keyword such as const.
// Inside other code, only the binding of a function counts.
func (p lineContext) kindOfBinding(binding string) declarationKind {
	_, assigned, _ := strings.Cut(binding, "= ")
	switch {
	case p.bareMethods && isFunctionLiteral(assigned):
		return function
	case p.atTop && !strings.HasPrefix(assigned, "require("):
		return value
	default:
		return noDeclaration
	}
}

func isFunctionLiteral(code string) bool {
	word, rest := cutName(strings.TrimPrefix(code, "async "))
	hasParameters := word == "" && strings.IndexAny(rest, "(<") == 0
	return word == "function" || strings.HasPrefix(rest, " =>") || hasParameters && strings.Contains(rest, " =>")
}

// kindWithoutKeyword classifies the forms `name = value`, `a.b = function`, `name: function` and `type name(parameters) {`.
func (p lineContext) kindWithoutKeyword(code string) declarationKind {
	end := strings.IndexAny(code, "=(")
	if target, assigned, _ := strings.Cut(code, ": "); p.bareMethods && p.in != function && isName(target) && strings.HasSuffix(code, "{") && isFunctionLiteral(assigned) {
		return function
	}
	if end < 0 {
		return noDeclaration
	}
	head := strings.TrimSpace(code[:end])
	if code[end] == '=' {
		target, _, _ := strings.Cut(head, ":")
		if p.bareMethods && p.in != function && isName(strings.ReplaceAll(target, ".", "")) && isFunctionLiteral(strings.TrimSpace(code[end+1:])) {
			return function
		}
		if p.atTop && isName(target) && !strings.HasPrefix(target, "__") {
			return value
		}
		return noDeclaration
	}
	if !p.bareMethods || p.in == function || strings.ContainsAny(head, ".\"'`{!|+") {
		return noDeclaration
	}
	closed := strings.Count(code, "(") == strings.Count(code, ")")
	opensBody := closed && (strings.HasSuffix(code, "{") || strings.HasSuffix(code, "{}") || p.braceFollows)
	goesOn := !closed && !strings.HasSuffix(code, "{") && (p.in == container || p.atTop && strings.Contains(head, " "))
	if opensBody || goesOn || p.in == container && strings.HasSuffix(code, ";") {
		return function
	}
	return noDeclaration
}

// withoutModifiers returns a line's first word after any modifiers such as export or static, and the rest of the line.
func withoutModifiers(code string) (word, rest string) {
	word, rest = cutName(code)
	for {
		after := rest
		switch word {
		case "pub", "extern":
			if strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, ` "`) {
				_, after, _ = strings.Cut(rest[1:], " ")
				after = " " + after
			}
		case "const":
			if !strings.HasPrefix(rest, " fn ") && !strings.HasPrefix(rest, " enum ") {
				return word, rest
			}
		case "export", "default", "declare", "async", "unsafe", "static", "public", "private", "protected", "internal", "abstract",
			"final", "sealed", "open", "override", "data", "inline", "partial", "suspend", "local":
		default:
			return word, rest
		}
		next, nextRest := cutName(strings.TrimPrefix(after, " "))
		if next == "" {
			return word, rest
		}
		word, rest = next, nextRest
	}
}

func cutName(code string) (name, rest string) {
	end := strings.IndexFunc(code, func(r rune) bool {
		return r != '_' && r != '$' && r != '#' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if end < 0 {
		return code, ""
	}
	return code[:end], code[end:]
}

func isName(code string) bool {
	name, rest := cutName(code)
	return name != "" && rest == ""
}
