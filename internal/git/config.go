package git

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Config is the part of git's configuration that hench acts on.
type Config struct {
	Sign    bool // the user signs commits
	Filters bool // a filter is defined, so that to stage or check out a file may run a program

	hooksPath    string
	hookEvents   []string
	objectFormat string
	identity     [][2]string // the keys under user, with their values
}

// Config reads git's configuration.
func (r *Repo) Config(ctx context.Context) (Config, error) {
	const keys = `^(commit\.gpgsign|core\.hookspath|extensions\.objectformat|hook\..*\.event|filter\..*|user\.(name|email))$`
	out, err := r.exec(ctx, call{hooks: true, args: []string{"config", "-z", "--get-regexp", keys}})
	if err != nil && !exitedWithOne(err) {
		return Config{}, err
	}
	var config Config
	for _, record := range split(out, "\x00") {
		key, value, hasValue := strings.Cut(record, "\n")
		switch section, name, _ := strings.Cut(key, "."); section {
		case "commit":
			config.Sign = !hasValue || !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
		case "core":
			config.hooksPath = value
		case "extensions":
			config.objectFormat = value
		case "filter":
			config.Filters = true
		case "user":
			config.identity = append(config.identity, [2]string{name, value})
		default:
			config.hookEvents = append(config.hookEvents, value)
		}
	}
	return config, nil
}

// HasIdentity reports whether the user has told git who they are.
func (r *Repo) HasIdentity(ctx context.Context) bool {
	known := func(role string) bool {
		return r.run(ctx, "-c", "user.useConfigOnly="+strconv.FormatBool(os.Getenv("EMAIL") == ""), "var", role) == nil
	}
	return known("GIT_AUTHOR_IDENT") && known("GIT_COMMITTER_IDENT")
}
