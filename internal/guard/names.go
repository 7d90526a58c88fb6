package guard

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// deployWords mark a script or a target as one that deploys or releases.
const deployWords = "deploy deployment publish release ship push upload promote rollout provision"

// isNamedForDeploying reports whether the name of a script, a target or a subcommand
// suggests a deployment, as "deploy:prod" and "publishPlugins" do.
func isNamedForDeploying(name string) bool {
	words := nameWords(name)
	joined := anyOf(words, "and then")
	for i, word := range words {
		for _, prefix := range []string{"pre", "post", "un", "re"} {
			if bare := strings.TrimPrefix(word, prefix); oneOf(bare, deployWords) {
				word = bare
			}
		}
		switch {
		case !oneOf(word, deployWords):
		case joined:
			return true
		case anyOf(words[:i], "test tests spec lint check validate verify mock"), anyOf(words[i:], "local"): // test-deploy, but not deploy-test
		case word == "release" && anyOf(words, "build assemble bundle compile install run notes"): // a kind of build
		case word == "push" && i > 0 && words[i-1] == "pre": // git's hook
		default:
			return true
		}
	}
	return false
}

// isFileNamedForDeploying is isNamedForDeploying for a path.
// A script's folder counts too, but a built program's does not, since that may be target/release.
func isFileNamedForDeploying(file string) bool {
	name, extension := path.Base(file), path.Ext(file)
	words := nameWords(strings.TrimSuffix(name, extension))
	isTest := len(words) > 1 && oneOf(words[len(words)-1], "test spec") && extension != "" && extension != ".sh"
	if isTest || oneOf(first(words), "test tests") {
		return false
	}
	isScript := oneOf(extension, ".sh .bash .ps1 .py .rb .js .mjs .ts")
	return isNamedForDeploying(name) || isScript && oneOf(path.Base(path.Dir(file)), "deploy deployment release publish")
}

// nameWords splits a name at punctuation, digits and capitals, into words in lower case.
func nameWords(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// outwardWord reports whether a subcommand or target of any program is outward, and of which kind.
func outwardWord(word string) (outwardKind, bool) {
	switch {
	case oneOf(word, "login logout adduser"):
		return publishing, true
	case oneOf(word, "dbshell dbconsole"):
		return databases, true
	}
	return deploying, isNamedForDeploying(word)
}

// isNamedForCoding reports whether a program's name marks it as a formatter, a checker or a part of a toolchain.
func isNamedForCoding(program string) bool {
	bare := strings.TrimRight(program, "0123456789.-")
	endings := "fmt lint linter format formatter check checker tidy test unit doc docs -config -gcc -g++ -clang -ld -as -ar -objdump -objcopy -strip -size sum"
	starts := "llvm- clang- protoc- sphinx- ocaml wasm- gst- glib- gtk- qt dpkg- jupyter- phpcs pdf rust- swift- lua-"
	return slices.ContainsFunc(strings.Fields(endings), func(ending string) bool { return strings.HasSuffix(bare, ending) }) ||
		slices.ContainsFunc(strings.Fields(starts), func(start string) bool { return strings.HasPrefix(bare, start) })
}
