// Package secret recognises the files that hold keys and passwords.
package secret

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// HeadSize is how much of a file's start InContent needs.
const HeadSize = 16 << 10

// InName reports whether a path, with slashes, is one that usually holds secrets.
func InName(name string) bool {
	base := strings.ToLower(path.Base(name))
	parts := strings.FieldsFunc(base, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	if slices.ContainsFunc(parts, func(part string) bool {
		return slices.Contains([]string{"example", "sample", "template", "tpl", "dist", "defaults", "schema"}, part)
	}) {
		return false
	}
	switch ext := path.Ext(base); {
	case slices.Contains([]string{".js", ".ts", ".mjs", ".cjs", ".py", ".go", ".md"}, ext):
		return false
	case slices.Contains([]string{".env", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore"}, ext):
		return true
	}
	return strings.HasPrefix(base, ".env.") || strings.HasSuffix("/"+name, "/.aws/credentials") ||
		slices.Contains([]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pgpass", ".pypirc", ".git-credentials"}, base)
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
		return has("_authToken=") && !has("_authToken=${")
	}
	return bytes.HasPrefix(head, []byte("-----BEGIN ")) && has("PRIVATE KEY")
}
