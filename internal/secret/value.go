package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	minLength = 8 // shorter values are switches and counts, and would match ordinary text
	// maxWordLength is the length of the longest plain word.
	// A longer run of letters, such as an app password's 16, is a secret.
	maxWordLength = 15
)

// InEnv lists the secrets among KEY=value pairs.
func InEnv(environ []string) (values []string) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		values = append(values, inNamedValue(name, value)...)
	}
	return values
}

// Among lists the secrets among values whose names are known to suggest one.
// Each line of a value counts as its own secret, since line breaks are written in many ways.
func Among(values ...string) (secrets []string) {
	for _, value := range values {
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if utf8.RuneCountInString(line) >= minLength && !isPlainWord(line) && !strings.HasPrefix(line, "-----") {
				secrets = append(secrets, line)
			}
		}
	}
	return secrets
}

// inNamedValue lists the secrets in the value of a variable or setting called name.
func inNamedValue(name, value string) []string {
	values := urlPasswords(value)
	if !suggestsSecret(name) || isPath(value) {
		return Among(values...)
	}
	if inner, isJSON := inJSON([]byte(value)); isJSON {
		return inner
	}
	for _, scheme := range []string{"Bearer ", "Basic "} {
		value = strings.TrimPrefix(value, scheme)
	}
	return Among(append(values, value)...)
}

// isPlainWord reports whether a value is letters alone, in lower case, in upper case or with a capital.
func isPlainWord(value string) bool {
	if len(value) > maxWordLength || strings.ContainsFunc(value, func(r rune) bool { return !isLetter(r) }) {
		return false
	}
	return value[1:] == strings.ToLower(value[1:]) || value == strings.ToUpper(value)
}

// isPath reports whether a value says where a secret is kept, as that of GOOGLE_APPLICATION_CREDENTIALS does.
func isPath(value string) bool { return filePath().MatchString(value) }

var filePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(~|\.\.?)/|^/(home|Users|root|etc|run|var|tmp|opt|usr|mnt)/|^[\w./-]+\.(json|pem|key|p12|jks)$`)
})

// suggestsSecret reports whether a name such as STRIPE_KEY or clientSecret marks its value as a secret.
func suggestsSecret(name string) bool {
	words := nameWord().FindAllString(name, -1)
	if len(words) == 0 || name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return isOneOf(word, list) })
	}
	last, whole := words[len(words)-1], strings.Join(words, "")
	switch {
	case isOneOf(last, "url uri"):
		return has("webhook")
	case isOneOf(last, "file path dir name host endpoint type header prefix algorithm ttl expiry length model env"), has("max tokenizer tokenizers"):
		return false
	case isOneOf(last, "auth authorization webhook"), has("pass pwd passphrase credential credentials creds pat salt"):
		return true
	case has("key keys"):
		return !has("public publishable") || has("secret private")
	}
	return slices.ContainsFunc([]string{"secret", "token", "passw", "apikey", "accesskey", "privatekey"}, func(part string) bool { return strings.Contains(whole, part) })
}

var nameWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

// urlPasswords lists the passwords of the URLs in a text, both as written and percent-decoded.
func urlPasswords(text string) (passwords []string) {
	if !strings.Contains(text, "://") {
		return nil
	}
	for _, found := range urlPassword().FindAllStringSubmatch(text, -1) {
		password := found[1] + found[2]
		if isReference(password) {
			continue
		}
		passwords = append(passwords, password)
		if meant, err := url.PathUnescape(password); err == nil && meant != password {
			passwords = append(passwords, meant)
		}
	}
	return passwords
}

var urlPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`://[^/\s:]*:([^/\s"']+)@|[?&;](?i:password)=([^&;\s"']+)`)
})

// isReference reports whether a value is filled in from a variable or a command.
func isReference(value string) bool { return reference().MatchString(value) }

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$([A-Z_][A-Z0-9_]*$|[{(])`) })

func isOneOf(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}
