package guard

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

const (
	// requestPrograms may reach loopback and no other host.
	requestPrograms = `curl wget http https xh curlie nc ncat netcat socat telnet ping grpcurl websocat wscat ab hey wrk oha siege
		autocannon wait-on lighthouse rsync`

	curlOptions = `-A -b -c -C -d -D -e -E -F -H -K -m -o -r -T -u -U -w -x -X -y -Y -z --cacert --cert --config --connect-timeout --connect-to
		--cookie --cookie-jar --data --data-ascii --data-binary --data-raw --data-urlencode --dump-header --form --form-string --header --json
		--key --limit-rate --max-filesize --max-redirs --max-time --noproxy --oauth2-bearer --output --output-dir --proxy --range --referer
		--request --resolve --retry --retry-delay --retry-max-time --stderr --trace --trace-ascii --unix-socket --upload-file --url --url-query
		--user --user-agent --write-out`
	wgetOptions = `-a -e -i -o -O -P -t -T -U -w --body-data --directory-prefix --header --input-file --method --output-document
		--password --post-data --post-file --timeout --tries --user --user-agent --waitretry`
	rsyncOptions = "-e -f --exclude --include --filter --exclude-from --files-from --rsh"
)

// request allows a network program only if every host that it is given is loopback.
func (c *checker) request(program string, args []string) {
	var local bool
	switch program {
	case "rsync":
		files := parseOptions(args, rsyncOptions).operands
		if len(files) == 0 || slices.ContainsFunc(files, isOnAnotherHost) {
			c.denyOutward(remoteShells, program)
		}
		return
	case "curl":
		parsed := parseOptions(args, curlOptions)
		c.paths(Write, parsed.values("-o -c -D --output --cookie-jar --dump-header --output-dir")...)
		local = allLoopback(slices.Concat(parsed.operands, parsed.values("--url -x --proxy"))) && !parsed.has("-K --config --connect-to --resolve --unix-socket")
	case "wget":
		parsed := parseOptions(args, wgetOptions)
		c.paths(Write, parsed.values("-o -O -P --output-document --directory-prefix")...)
		local = allLoopback(parsed.operands) && !parsed.has("-i --input-file")
	default:
		// The guard does not know these programs' options, so some argument must name loopback and no URL may name another host.
		local = slices.ContainsFunc(args, namesLoopback) && !slices.ContainsFunc(args, func(arg string) bool {
			before, _, isURL := strings.Cut(arg, "://")
			return isURL && !strings.ContainsAny(before, "=: ") && !isLoopback(arg)
		})
	}
	if !local && !describesItself(args) {
		c.denyOutward(requests, program)
	}
}

// isOnAnotherHost reports whether a path has the form host:path.
func isOnAnotherHost(file string) bool {
	host, _, found := strings.Cut(file, ":")
	return found && !strings.Contains(host, "/")
}

func allLoopback(urls []string) bool {
	return len(urls) > 0 && !slices.ContainsFunc(urls, func(url string) bool { return !isLoopback(url) })
}

// namesLoopback is isLoopback that also accepts the forms ":3000/path" and "tcp:3000".
func namesLoopback(arg string) bool {
	port := strings.TrimPrefix(strings.ToLower(arg), "tcp")
	if after, ok := strings.CutPrefix(port, ":"); ok {
		return strings.IndexAny(after, "0123456789/") == 0 || isLoopback(after)
	}
	return isLoopback(arg)
}

// isLoopback reports whether a URL, with or without its scheme, names this machine.
// Its port and path may be unknown.
func isLoopback(url string) bool {
	if scheme, after, found := strings.Cut(url, "://"); found && !strings.ContainsAny(scheme, "/?#") {
		url = after
	}
	host := url[:cmp.Or(strings.IndexAny(url, "/?#")+1, len(url)+1)-1]
	host = strings.ToLower(host[strings.LastIndex(host, "@")+1:])
	if inner, bracketed := strings.CutPrefix(host, "["); bracketed {
		host, _, _ = strings.Cut(inner, "]")
	} else if strings.Count(host, ":") == 1 {
		host, _, _ = strings.Cut(host, ":")
	}
	address, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}
