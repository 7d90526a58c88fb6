// Package secret recognises keys and passwords and the files that hold them, and takes them out of text.
package secret

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// HeadSize is how much of a file's start InContent needs.
const HeadSize = 16 << 10

// InName reports whether a path, with slashes, is one that usually holds secrets, or is a backup of one.
func InName(name string) bool {
	base := withoutBackupMarks(strings.ToLower(path.Base(name)))
	return isSecretName(path.Base(path.Dir(name)), base) && !isTemplate(base)
}

func isSecretName(folder, base string) bool {
	switch path.Ext(base) {
	case ".js", ".ts", ".mjs", ".cjs", ".py", ".go", ".md":
		return false
	case ".env", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore":
		return true
	}
	switch base {
	case "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pgpass", ".pypirc", ".git-credentials",
		".dev.vars", "credentials.json", ".credentials.json", "oauth_creds.json", ".claude.json":
		return true
	case "credentials":
		return folder == ".aws"
	case "settings.local.json", "auth.json": // an agent's, as in .claude and .codex
		return len(folder) > 1 && folder[0] == '.'
	}
	return slices.ContainsFunc([]string{".env.", ".env-", ".env_", ".dev.vars."}, func(start string) bool { return strings.HasPrefix(base, start) })
}

func isTemplate(base string) bool {
	parts := strings.FieldsFunc(base, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	return slices.ContainsFunc(parts, func(part string) bool { return isOneOf(part, "example sample template tpl dist defaults schema") })
}

// withoutBackupMarks returns the name of the original file, given that of a backup such as ".env.bak" or ".env~".
func withoutBackupMarks(base string) string {
	for {
		shorter := strings.TrimSuffix(strings.TrimRight(strings.Trim(base, "#"), "~"), " copy")
		if i := strings.LastIndexAny(shorter, "._-"); i > 0 {
			switch shorter[i+1:] {
			case "bak", "backup", "old", "orig", "save", "copy", "tmp", "1", "2":
				shorter = shorter[:i]
			}
		}
		if shorter == base {
			return base
		}
		base = shorter
	}
}

// InContent recognises key files under any name, by how they start. Source code that only mentions a key is not one.
func InContent(name string, head []byte) bool {
	head = bytes.TrimSpace(head)
	has := func(text string) bool { return bytes.Contains(head, []byte(text)) }

	switch strings.ToLower(path.Ext(name)) {
	case ".pem":
		return has("PRIVATE KEY") || !has("-----BEGIN ")
	case ".json":
		return has(`"private_key"`) && has("PRIVATE KEY-----")
	case ".npmrc":
		tokens, references := bytes.Count(head, []byte("_authToken=")), bytes.Count(head, []byte("_authToken=${"))
		return tokens > references
	}
	return bytes.HasPrefix(head, []byte("-----BEGIN ")) && has("PRIVATE KEY")
}
