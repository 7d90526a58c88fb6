package gate

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"
)

// MetricFiles is the part of a project that computes a metric, as opposed to the code that is measured.
type MetricFiles struct {
	// Paths holds files and folders, from the project's folder.
	Paths []string
	// Recipes holds the text of each package script or make rule that the metric runs, keyed by a description for the user.
	// The rest of those files may change, since dependencies and compiler flags are fair ways to improve a score.
	Recipes map[string]string
}

// FindMetricFiles finds the files of a metric from its command. The script that the command starts always counts.
// A file that this script uses counts only if its name suggests measuring, as "bench" and "perf" do.
func FindMetricFiles(project fs.FS, command string) MetricFiles {
	s := metricFinder{MetricFiles{Recipes: map[string]string{}}, project}
	s.readCommand(".", command, true)
	slices.Sort(s.Paths)
	return s.MetricFiles
}

// Names lists the paths and the recipes.
func (m MetricFiles) Names() []string {
	return slices.Concat(m.Paths, slices.Sorted(maps.Keys(m.Recipes)))
}

// Holds reports whether a changed file is one of the metric's.
// A new file in one of the metric's folders is taken for output and does not count, unless it is Go source.
func (m MetricFiles) Holds(file string, added bool) bool {
	return slices.ContainsFunc(m.Paths, func(held string) bool {
		return file == held || strings.HasPrefix(file, held+"/") && (!added || path.Ext(file) == ".go")
	})
}

// ChangedRecipe returns the name of a recipe that differs in later, or "".
func (m MetricFiles) ChangedRecipe(later MetricFiles) string {
	for _, name := range slices.Sorted(maps.Keys(m.Recipes)) {
		if m.Recipes[name] != later.Recipes[name] {
			return name
		}
	}
	return ""
}

var (
	measuringName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^a-z])(bench(mark)?(e?s)?|perf|measure|metrics?|score|eval(s|uate)?)($|[^a-z])`)
	})
	pathLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w./-]+`) })
)

type metricFinder struct {
	MetricFiles
	project fs.FS
}

// readCommand adds the files that a command line starts. direct says that the user gave the command line.
func (s *metricFinder) readCommand(dir, command string, direct bool) {
	program, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return
	}
	syntax.Walk(program, func(node syntax.Node) bool {
		if _, timed := node.(*syntax.TimeClause); timed {
			direct = false
		} else if call, ok := node.(*syntax.CallExpr); ok {
			words := make([]string, len(call.Args))
			for i, arg := range call.Args {
				words[i], _ = unquote(arg.Parts)
			}
			if len(words) == 2 && words[0] == "cd" {
				dir = path.Join(dir, words[1])
			} else {
				s.readCall(dir, words, direct)
			}
		}
		return true
	})
}

func (s *metricFinder) readCall(dir string, words []string, direct bool) {
	for i, word := range words {
		rest := words[i+1:]
		switch name := strings.TrimRight(path.Base(word), "0123456789."); {
		case word == "-m" && len(rest) > 0:
			module := path.Join(dir, strings.ReplaceAll(rest[0], ".", "/"))
			s.addPath(module, false)
			s.addPath(module+".py", direct)
			return
		case word == "-c" && len(rest) > 0:
			s.readCommand(dir, rest[0], direct)
			return
		case strings.HasPrefix(word, "-") || strings.Contains(word, "="):
		case word == "make":
			s.readMakefile(dir, rest)
			return
		case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, word) && s.readPackage(dir, rest):
			return
		case word == "go" && slices.Contains(rest, "test"):
			s.addGoBenchmarks(dir)
			return
		case word == "go" || word == "time" || name == "hyperfine":
			direct = false // what these start may well be the program under measurement
		case name == "" || slices.Contains([]string{
			"sh", "bash", "zsh", "dash", "source", "python", "node", "ruby", "perl", "php", "deno", "bun", "tsx", "npx", "uv", "poetry", "run", "env", "timeout", "pytest",
		}, name):
		default:
			s.addPath(path.Join(dir, word), direct)
			return
		}
	}
}

// addPath adds a path if it belongs to the metric.
// It then adds the path's folder if that is named for measuring, and the paths that a shell script names.
func (s *metricFinder) addPath(name string, direct bool) {
	info, err := fs.Stat(s.project, name)
	if err != nil || slices.Contains(s.Paths, name) {
		return
	}
	if ownScript := direct && !info.IsDir(); !ownScript && !measuringName().MatchString(name) {
		return
	}
	s.Paths = append(s.Paths, name)
	if folder := path.Dir(name); measuringName().MatchString(path.Base(folder)) {
		s.addPath(folder, false)
	}
	if info.IsDir() || info.Size() > 1<<20 {
		return
	}
	if text, _ := fs.ReadFile(s.project, name); path.Ext(name) == ".sh" || strings.HasPrefix(string(text), "#!") {
		s.readCommand(".", string(text), false)
	}
}

// readPackage adds the first of the words that is a script of package.json, and reports whether there was one.
func (s *metricFinder) readPackage(dir string, words []string) bool {
	file := path.Join(dir, "package.json")
	data, _ := fs.ReadFile(s.project, file)
	scripts := gjson.GetBytes(data, "scripts").Map()
	i := slices.IndexFunc(words, func(word string) bool { return scripts[word].Exists() })
	if i < 0 {
		return false
	}
	name := "the script " + words[i] + " in " + file
	if _, known := s.Recipes[name]; !known {
		s.Recipes[name] = scripts["pre"+words[i]].Str + "\n" + scripts[words[i]].Str + "\n" + scripts["post"+words[i]].Str
		s.readCommand(dir, s.Recipes[name], false)
	}
	return true
}

func (s *metricFinder) readMakefile(dir string, words []string) {
	files, targets := []string{"GNUmakefile", "makefile", "Makefile"}, []string{}
	for i, word := range words {
		switch {
		case i > 0 && words[i-1] == "-C":
			dir = path.Join(dir, word)
		case i > 0 && words[i-1] == "-f":
			files = []string{word}
		case word != "" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "="):
			targets = append(targets, word)
		}
	}
	for _, file := range files {
		file = path.Join(dir, file)
		text, err := fs.ReadFile(s.project, file)
		if err != nil {
			continue
		}
		if !slices.ContainsFunc(targets, func(target string) bool { return s.readRule(dir, file, string(text), target) }) {
			s.addPath(file, true)
		}
		return
	}
}

// readRule adds a makefile's rule for target, and reports whether there was one.
func (s *metricFinder) readRule(dir, file, text, target string) bool {
	rule := regexp.MustCompile(`(?m)^(?:[^\s:=#]+ +)*` + regexp.QuoteMeta(target) + `(?: +[^\s:=]+)* *:.*(?:\n(?:\t.*|#.*|\r?$))*`)
	recipe := strings.TrimSpace(strings.Join(rule.FindAllString(strings.ReplaceAll(text, "\\\n", " "), -1), "\n"))
	if recipe == "" {
		return false
	}
	s.Recipes["the rule "+target+" in "+file] = recipe
	for _, word := range pathLike().FindAllString(recipe, -1) { // a recipe is not quite shell
		if word != target {
			s.addPath(path.Join(dir, word), false)
		}
	}
	return true
}

func (s *metricFinder) addGoBenchmarks(dir string) {
	_ = fs.WalkDir(s.project, dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "node_modules", "vendor"}, entry.Name()) {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, "_test.go") {
			if text, _ := fs.ReadFile(s.project, name); strings.Contains(string(text), "\nfunc Benchmark") {
				s.Paths = append(s.Paths, name)
			}
		}
		return nil
	})
}
