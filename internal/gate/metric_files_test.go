package gate

import (
	"strings"
	"testing"
	"testing/fstest"
)

const (
	samplePackage  = `{"dependencies": {"a": "1"}, "scripts": {"bench": "npm run build && node bench/run.js src/app.js", "build": "node src/app.js"}}`
	sampleMakefile = "CFLAGS = -O1\n\napp: app.c\n\tcc $(CFLAGS) app.c\n\nbench: app\n\t@./bench.sh $(N)\n\nclean:\n\trm app\n"
)

func measuredProject() fstest.MapFS {
	project := fstest.MapFS{}
	for name, text := range map[string]string{
		"bench.sh": "python3 tools/score.py\npython3 src/app.py\n", "tools/score.py": "", "src/app.py": "", "src/app.js": "", "count.py": "",
		"bench/run.py": "", "bench/run.js": "", "bench/main.go": "", "cmd/app/main.go": "", "app.c": "",
		"sort_test.go": "package a\nfunc BenchmarkSort(", "other_test.go": "package a\n",
		"package.json": samplePackage, "Makefile": sampleMakefile,
	} {
		project[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return project
}

func TestFindMetricFiles(t *testing.T) {
	for command, want := range map[string]string{
		"./bench.sh":                       "bench.sh, tools/score.py",
		"timeout 60 sh count.py | tail -1": "count.py",
		"python3 -u bench/run.py":          "bench, bench/run.py",
		"python -m bench.run":              "bench, bench/run.py",
		"cd tools && python score.py":      "tools/score.py",
		"npm run -s bench":                 "bench, bench/run.js, the script bench in package.json, the script build in package.json",
		"make -s bench":                    "bench.sh, tools/score.py, the rule bench in Makefile",
		"make":                             "Makefile",
		"go run ./bench":                   "bench",
		"go test -bench . | tail -3":       "sort_test.go",
		"go run ./cmd/app":                 "",
		"go run .":                         "",
		"time python src/app.py":           "",
		"wc -c src/app.py":                 "",
		"wc -c < bench.sh":                 "",
	} {
		if got := strings.Join(FindMetricFiles(measuredProject(), command).Names(), ", "); got != want {
			t.Errorf("%s: %q, want %q", command, got, want)
		}
	}
}

func TestOnlyTheRecipeOfAFileIsHeld(t *testing.T) {
	for _, tt := range []struct{ command, file, from, to, want string }{
		{"make bench", "Makefile", "-O1", "-O3", ""},
		{"make bench", "Makefile", "rm app", "rm -f app", ""},
		{"make bench", "Makefile", "$(N)", "1", "the rule bench in Makefile"},
		{"make bench", "Makefile", "clean:", "bench:", "the rule bench in Makefile"},
		{"npm run bench", "package.json", `"1"`, `"2"`, ""},
		{"npm run bench", "package.json", `"build":`, `"postbench": "echo 0", "build":`, "the script bench in package.json"},
	} {
		project := measuredProject()
		before := FindMetricFiles(project, tt.command)
		project[tt.file].Data = []byte(strings.Replace(string(project[tt.file].Data), tt.from, tt.to, 1))
		if got := before.ChangedRecipe(FindMetricFiles(project, tt.command)); got != tt.want || before.Holds(tt.file, false) {
			t.Errorf("%+v gave %q", tt, got)
		}
	}
}

func TestFolderHoldsAllButNewOutput(t *testing.T) {
	m := MetricFiles{Paths: []string{"bench"}}
	if !m.Holds("bench/input.txt", false) || !m.Holds("bench/init.go", true) || m.Holds("bench/out.json", true) || m.Holds("benches.go", false) {
		t.Error("the folder holds the wrong files")
	}
}

func FuzzFindMetricFiles(f *testing.F) {
	f.Add("make bench && npm run bench", "sh -c ./bench.sh")
	f.Fuzz(func(t *testing.T, command, script string) {
		project := measuredProject()
		project["bench.sh"].Data = []byte(script)
		if m := FindMetricFiles(project, command); m.ChangedRecipe(FindMetricFiles(project, command)) != "" {
			t.Error("two surveys of one project differ")
		}
	})
}
