package secret

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// inFile lists the secrets in an env or credential file.
func inFile(name string, data []byte) []string {
	if !utf8.Valid(data) {
		return nil
	}
	if values, isJSON := inJSON(data); isJSON {
		return values
	}
	text, base := strings.TrimPrefix(string(data), "\uFEFF"), withoutBackupMarks(strings.ToLower(path.Base(name)))
	var values []string
	switch {
	case base == ".netrc":
		words := strings.Fields(text)
		for i := 1; i < len(words); i++ {
			if words[i-1] == "password" {
				values = append(values, words[i])
			}
		}
	case base == ".pgpass":
		for line := range strings.Lines(text) {
			if fields := strings.SplitN(line, ":", 5); len(fields) == 5 {
				values = append(values, fields[4])
			}
		}
	case path.Ext(base) == ".key", bytes.HasPrefix(bytes.TrimSpace(data), []byte("-----BEGIN ")):
		values = append(values, text)
	default:
		return InText(text)
	}
	return Among(values...)
}

// InText lists the secrets that a text gives to names, as an env file, a shell, INI, TOML and YAML do, and those in its URLs.
func InText(text string) []string {
	values := Among(urlPasswords(text)...)
	for _, found := range assignment().FindAllStringSubmatch(text, -1) {
		name, sign, inDouble, inSingle, bare := found[1], found[2], found[3], found[4], found[5]
		if strings.Contains(bare, "=") { // a command may have several on a line
			values = append(values, InText(strings.ReplaceAll(bare, `\n`, "\n"))...)
		}
		bare, _, _ = strings.Cut(bare, " #")
		if isProse := sign != "=" && strings.Contains(strings.TrimSpace(bare), " "); isProse {
			continue
		}
		firstWord, _, _ := strings.Cut(bare, " ") // a shell ends the value there, and an env file does not
		meant := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, "$").Replace(inDouble)
		for _, value := range []string{meant, inSingle, strings.TrimSpace(bare), strings.TrimRight(firstWord, `"'`)} {
			if value != "" && !isReference(value) {
				values = append(values, under(name, value)...)
			}
		}
	}
	return values
}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([A-Za-z_][\w.-]*)["']?[ \t]*(=|:[ \t])[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\r\n]*))`)
})

// inJSON lists the secrets in a JSON object, at any depth.
func inJSON(data []byte) (values []string, isJSON bool) {
	var object map[string]any
	if json.Unmarshal(data, &object) != nil {
		return nil, false
	}
	var visit func(name string, value any)
	visit = func(name string, value any) {
		switch value := value.(type) {
		case string:
			if !isReference(value) {
				values = append(values, under(name, value)...)
			}
		case []any:
			for _, item := range value {
				visit(name, item)
			}
		case map[string]any:
			for name, member := range value {
				visit(name, member)
			}
		}
	}
	visit("", object)
	return values, true
}
