package secret

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// inFile lists the secrets in an env or credential file.
func inFile(name string, data []byte) []string {
	text, isText := decodeText(data)
	if !isText {
		return nil
	}
	if values, isJSON := inJSON([]byte(text)); isJSON {
		return values
	}
	base := withoutBackupMarks(strings.ToLower(path.Base(name)))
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
	case path.Ext(base) == ".key", strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN "):
		values = append(values, text)
	case isOneOf(path.Ext(base), ".yml .yaml"):
		return append(InText(text), inYAML(text)...)
	default:
		return InText(text)
	}
	return Among(values...)
}

// decodeText returns a file's text without its byte-order mark, and reports false for a binary file.
// It decodes UTF-16, which PowerShell writes. It replaces bytes that are not UTF-8,
// so that one accent in a comment does not hide the file's secrets.
func decodeText(data []byte) (string, bool) {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // the decoder replaces what it cannot read
	return strings.ToValidUTF8(text, "\uFFFD"), !strings.Contains(text, "\x00")
}

// InText lists the secrets that a text assigns to names, as an env file, a shell, INI, TOML and YAML do, and those in its URLs.
func InText(text string) []string { return inAssignments(text, 0) }

// maxChain is how many assignments on one line are each read up to the line's end.
// The rest of the line is read word by word, which keeps the work linear.
const maxChain = 16

// inAssignments is InText for the text that follows depth assignments on a line.
func inAssignments(text string, depth int) []string {
	values := Among(urlPasswords(text)...)
	for _, found := range assignment().FindAllStringSubmatch(text, -1) {
		name, sign := found[1], found[2]
		inDouble, inSingle, bare := found[3]+found[4], found[5], found[6] // TOML has triple quotes too
		if strings.Contains(bare, "=") && depth < 2*maxChain {            // a command may have several on a line
			rest := strings.ReplaceAll(bare, `\n`, "\n")
			if depth == maxChain {
				rest = strings.ReplaceAll(rest, " ", "\n")
			}
			values = append(values, inAssignments(rest, depth+1)...)
		}
		bare, _, _ = strings.Cut(bare, " #")
		if isProse := sign != "=" && strings.Contains(strings.TrimSpace(bare), " "); isProse {
			continue
		}
		firstWord, _, _ := strings.Cut(bare, " ") // a shell ends the value there, and an env file does not
		meant := unescaper().Replace(inDouble)
		for _, value := range []string{meant, inSingle, strings.TrimSpace(bare), strings.TrimLeft(strings.TrimRight(firstWord, "\"'`"), "`")} {
			if value != "" && !isReference(value) {
				values = append(values, inNamedValue(name, value)...)
			}
		}
	}
	return values
}

// unescaper undoes the escapes of a value in double quotes.
var unescaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, "$")
})

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([A-Za-z_][\w.-]*)["']?[ \t]*(=|:[ \t])[ \t]*(?:(?s:"""(.*?)""")|"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\r\n]*))`)
})

// inJSON lists the secrets in a JSON object, at any depth.
func inJSON(data []byte) (values []string, isJSON bool) {
	var object map[string]any
	if json.Unmarshal(data, &object) != nil {
		return nil, false
	}
	return inDecoded("", object), true
}

// inYAML lists the secrets in YAML documents, up to the first that is not valid.
// Unlike InText, it finds values that hold spaces or span lines.
func inYAML(text string) (values []string) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document any
		if decoder.Decode(&document) != nil {
			return values
		}
		values = append(values, inDecoded("", document)...)
	}
}

// inDecoded lists the secrets in a decoded JSON or YAML value that has the given name, at any depth.
func inDecoded(name string, value any) (values []string) {
	switch value := value.(type) {
	case string:
		if !isReference(value) {
			return inNamedValue(name, value)
		}
	case []any:
		for _, item := range value {
			values = append(values, inDecoded(name, item)...)
		}
	case map[string]any:
		for name, member := range value {
			values = append(values, inDecoded(name, member)...)
		}
	}
	return values
}
