package secret

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

const madeUp = "made-up-key-41d8"

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestAnEnvFileInAnyUsualFormGivesItsSecret(t *testing.T) {
	const line = "API_KEY=" + madeUp + "\r\n"
	for name, content := range map[string]string{
		"a comment in Latin-1":    "# contrase\xf1a\n" + line,
		"UTF-16, little-endian":   inUTF16(binary.LittleEndian, line),
		"UTF-16, big-endian":      inUTF16(binary.BigEndian, line),
		"JSON after a mark":       "\uFEFF" + `{"apiKey":"` + madeUp + `"}`,
		"a value in three quotes": "API_KEY = \"\"\"\n" + madeUp + "\n\"\"\"\n",
		"a value in backticks":    "API_KEY=`" + madeUp + "`\n",
		"the end of a long line":  strings.Repeat("a=1 ", 2000) + line,
	} {
		if got := inFile(".env", []byte(content)); !slices.Contains(got, madeUp) {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if got := inFile("store.p12", []byte("\x00\x01"+line)); got != nil {
		t.Errorf("a binary file gave %q", got)
	}
}

func TestYAMLValuesWithSpacesAndLineBreaksAreSecrets(t *testing.T) {
	const text = "title: Not a secret\ndb:\n  password: four words as one\n---\nprivate_key: |\n  " + madeUp + "\n"
	if got, want := distinct(inFile("secrets.yml", []byte(text))), []string{"four words as one", madeUp}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnNpmrcWithOneLiteralTokenIsSecret(t *testing.T) {
	const reference = "//a.example/:_authToken=${TOKEN}\n"
	if InContent(".npmrc", []byte(reference)) {
		t.Error("a reference counts as a secret")
	}
	if !InContent(".npmrc", []byte(reference+"//b.example/:_authToken="+madeUp)) {
		t.Error("a reference hides the token beside it")
	}
}

// No later text of an env file hides an assignment, and every value that is found can be redacted.
func FuzzInFile(f *testing.F) {
	for _, seed := range []string{"# caf\xe9", `A="b\"c" TOKEN='12345678'`, "url: postgres://u:p%40ssword1@h/d", "a=b=c=d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		values := inFile(".env", []byte("API_KEY="+madeUp+"\n"+strings.ReplaceAll(rest, "\x00", "")))
		if !slices.Contains(values, madeUp) {
			t.Fatalf("got %q", values)
		}
		redactor := NewRedactor(values...)
		for _, value := range values {
			if got := redactor.Replace(value); got != Mark {
				t.Errorf("%q became %q", value, got)
			}
		}
	})
}
