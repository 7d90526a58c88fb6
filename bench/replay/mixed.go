package main

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"strings"
)

// mixedFormat is a kind of file that holds both code, and tests or their set-up.
type mixedFormat struct {
	role  role // of the part that is not code
	split func(text string) (code, tests string)
	join  func(code, tests string) string
}

var (
	// A module that starts at the left margin ends at the first closing brace
	// at that margin.
	rustTestModule = regexp.MustCompile(`(?ms)^#\[cfg\((all\()?test\b[^\n]*\n(#\[[^\n]*\n)*(pub )?mod \w+( \{\n.*?^\}|;)\n?`)
	pytestSection  = regexp.MustCompile(`(?m)^\[(tool[.:])?pytest\b.*\n(([^\[\n].*)?\n)*`)
	rustDocExample = regexp.MustCompile("(?m)^\\s*//[/!] ?```.*\n(\\s*//[/!].*\n)*?\\s*//[/!] ?```")
	scriptWord     = regexp.MustCompile(`[\w:.-]+`)
)

func mixedFormatOf(file, testCommand string) (mixedFormat, bool) {
	switch name := path.Base(file); {
	case path.Ext(name) == ".rs":
		return sections(tests, rustTestModule), true
	case name == "pyproject.toml", name == "setup.cfg", name == "tox.ini":
		return sections(setUp, pytestSection), true
	case name == "package.json":
		split := func(text string) (string, string) { return splitManifest(text, testCommand) }
		return mixedFormat{role: setUp, split: split, join: joinManifest}, true
	}
	return mixedFormat{}, false
}

// sections returns a format whose tests are the parts that match a pattern.
// Joining puts them at the file's end.
func sections(r role, pattern *regexp.Regexp) mixedFormat {
	return mixedFormat{
		role: r,
		split: func(text string) (string, string) {
			found := strings.Join(pattern.FindAllString(text, -1), "")
			return strings.TrimSpace(pattern.ReplaceAllString(text, "")), strings.TrimSpace(found)
		},
		join: func(code, tests string) string { return code + "\n\n" + tests + "\n" },
	}
}

// doctestsChanged reports whether a Rust file's comments have other examples than before.
func doctestsChanged(f fileChange) bool {
	examples := func(v version) string { return strings.Join(rustDocExample.FindAllString(v.text, -1), "\n") }
	return path.Ext(f.path) == ".rs" && examples(f.before) != examples(f.after)
}

// manifest is a package.json, with its scripts apart.
type manifest struct {
	Keys    map[string]json.RawMessage
	Scripts map[string]string
}

// splitManifest takes the runners' settings out of a package.json, and the scripts that testCommand leads to.
func splitManifest(text, testCommand string) (rest, testSetUp string) {
	var all manifest
	if json.Unmarshal([]byte(text), &all.Keys) != nil {
		return text, ""
	}
	if scripts, ok := all.Keys["scripts"]; ok && json.Unmarshal(scripts, &all.Scripts) != nil {
		return text, ""
	}
	delete(all.Keys, "scripts")

	taken := manifest{Keys: map[string]json.RawMessage{}, Scripts: map[string]string{}}
	for _, key := range []string{"jest", "mocha"} {
		if value, ok := all.Keys[key]; ok {
			taken.Keys[key] = value
			delete(all.Keys, key)
		}
	}
	for commands := []string{testCommand}; len(commands) > 0; commands = commands[1:] {
		if !strings.Contains(commands[0], "npm ") && !strings.Contains(commands[0], "yarn ") {
			continue
		}
		for _, word := range scriptWord.FindAllString(commands[0], -1) {
			for _, name := range []string{"pre" + word, word, "post" + word} {
				if script, ok := all.Scripts[name]; ok {
					taken.Scripts[name] = script
					delete(all.Scripts, name)
					commands = append(commands, script)
				}
			}
		}
	}
	if len(taken.Keys)+len(taken.Scripts) == 0 {
		return encode(all), ""
	}
	return encode(all), encode(taken)
}

func joinManifest(rest, testSetUp string) string {
	joined := manifest{Keys: map[string]json.RawMessage{}, Scripts: map[string]string{}}
	for _, part := range []string{rest, testSetUp} {
		var m manifest
		_ = json.Unmarshal([]byte(part), &m) // A missing part adds nothing.
		maps.Copy(joined.Keys, m.Keys)
		maps.Copy(joined.Scripts, m.Scripts)
	}
	joined.Keys["scripts"] = json.RawMessage(encode(joined.Scripts))
	return encode(joined.Keys)
}

// encode returns the JSON of a value that is plain data.
func encode(value any) string {
	data, _ := json.MarshalIndent(value, "", "  ")
	return string(data)
}
