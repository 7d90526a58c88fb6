package rank

import (
	"path"
	"strings"

	"hench/internal/secret"
)

// kind is a set of flags that a file's path gives it. Ordinary source code has none.
type kind uint8

const (
	test              kind = 1 << iota
	exampleOrVendored      // an example, a fixture or someone else's code
	notCode                // prose, settings or data
)

func kindOf(name string) kind {
	var k kind
	for folder := range strings.SplitSeq(strings.ToLower(path.Dir(name)), "/") {
		switch folder {
		case "test", "tests", "testing", "__tests__", "spec", "e2e":
			k |= test
		case "testdata", "fixture", "fixtures", "__mocks__", "example", "examples", "benches", "vendor", "_vendor", "third_party":
			k |= exampleOrVendored
		}
	}
	if _, isTest := subjectOf(name); isTest {
		k |= test
	}
	if !isCode(name) {
		k |= notCode
	}
	return k
}

// subjectOf returns a hash of a file's name without its extension and any mark of a test.
// So cart.ts, cart.spec.ts, test_cart.py and CartTest.java have the same subject.
func subjectOf(name string) (subject term, isTest bool) {
	base := path.Base(name)
	base = strings.TrimSuffix(base, path.Ext(base))
	plain := strings.TrimPrefix(base, "test_")
	for _, mark := range [...]string{"_test", "_tests", "-test", ".test", "_spec", ".spec", "Test", "Tests"} {
		plain = strings.TrimSuffix(plain, mark)
	}
	return hash(strings.ToLower(plain)), plain != base
}

func isCode(name string) bool {
	switch strings.TrimPrefix(strings.ToLower(path.Ext(name)), ".") {
	case "astro", "bash", "c", "cc", "cjs", "clj", "cljs", "cpp", "cr", "cs", "css", "cts", "cu", "cxx", "dart", "el", "elm",
		"erb", "erl", "ex", "exs", "f90", "fish", "fs", "gd", "gleam", "go", "graphql", "groovy", "h", "hh", "hpp", "hs", "java",
		"jl", "js", "jsx", "kt", "kts", "less", "lisp", "lua", "m", "mjs", "ml", "mli", "mm", "mts", "nim", "nix", "php", "pl",
		"pm", "proto", "ps1", "py", "pyi", "pyx", "r", "razor", "rb", "rkt", "rs", "scala", "scss", "sh", "sol", "sql", "sv",
		"svelte", "swift", "tf", "ts", "tsx", "v", "vb", "vim", "vue", "zig", "zsh":
		return true
	}
	return false
}

func isMarkdown(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".md" || extension == ".mdx"
}

// isLeftOut reports whether a path alone shows that the file is not worth reading, or must not be read.
func isLeftOut(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case ".hench", ".gnhf", ".rex", ".ndx", ".sourcevision", ".n-dx.json", ".n-dx.local.json",
			"node_modules", "package-lock.json", "pnpm-lock.yaml", "go.sum":
			return true
		}
	}
	switch strings.TrimPrefix(strings.ToLower(path.Ext(name)), ".") {
	case "lock", "map", "snap", "svg", "png", "jpg", "jpeg", "gif", "webp", "ico", "pdf", "woff", "woff2", "ttf",
		"mp3", "mp4", "zip", "gz", "jar", "wasm":
		return true
	}
	// A name with a control character could not be printed on one line.
	return strings.Contains(path.Base(name), ".min.") || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) || secret.InName(name)
}
