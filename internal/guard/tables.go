package guard

import (
	"strings"
	"sync"
)

// These lists hold the programs of the safe set that may take any arguments.
// The paths that they write are still checked.
const (
	shellCommands = `: true false test [ echo printf pwd exit return break continue wait export local declare typeset readonly let type hash
		getopts shopt ulimit umask jobs fg bg disown dirs times unalias compgen history help deactivate sleep usleep yes seq expr`

	fileReaders = `ls dir cat tac head tail less more nl wc file stat du df tree realpath readlink dirname basename which whereis locate
		grep egrep fgrep zgrep rg ag ack ast-grep sg diff diff3 sdiff colordiff difft delta cmp comm join paste column cut tr sort uniq shuf rev fold
		fmt expand unexpand pr tsort look awk gawk mawk nawk jq yq gojq xq dasel gron jo tomlq xmllint xmlstarlet xsltproc mlr csvlook csvcut csvstat
		od xxd hexdump strings base32 base64 basenc iconv uchardet md5 md5sum shasum sha1sum sha256sum sha512sum b2sum cksum bat eza exa
		zcat bzcat xzcat zipinfo bc dc cal date factor numfmt envsubst uuidgen mktemp getopt tput stty tty clear man tldr cloc tokei scc
		lsattr getfacl namei sqlite3 duckdb pv ts diffstat filterdiff`

	fileWriters = `cp mv rm rmdir mkdir touch ln install chmod chown chgrp unlink truncate tee sponge dd split csplit mkfifo sync sed gsed sd ed
		patch rename dos2unix unix2dos tar gtar bsdtar zip unzip gzip gunzip bzip2 bunzip2 xz unxz zstd lz4 brotli 7z cpio rimraf mkdirp xattr`

	systemReaders = `ps pgrep pidof pstree top htop kill pkill killall lsof fuser ss netstat free uptime vmstat iostat nproc lscpu lsblk uname arch
		hostname whoami id groups getent getconf locale printenv lsb_release sw_vers ldconfig nvidia-smi kill-port`

	toolchains = `gofmt goimports gofumpt gci golines golangci-lint staticcheck govulncheck gosec revive errcheck deadcode gopls dlv gotestsum ginkgo
		mockgen mockery moq stringer wire sqlc swag templ oapi-codegen controller-gen benchstat air tinygo
		rustc rustfmt rustdoc cargo-clippy cargo-fmt cargo-nextest cbindgen bindgen trunk wasmtime wat2wasm wasm2wat
		tsc tsgo vue-tsc svelte-check jest vitest mocha ava tap uvu jasmine karma playwright cypress eslint prettier biome oxlint stylelint knip
		vite webpack rollup esbuild parcel tsup swc babel next nuxt nuxi astro svelte-kit remix gatsby eleventy storybook tailwindcss postcss sass
		lessc typedoc madge nest react-scripts react-native node-gyp serve http-server nvm fnm volta husky lint-staged elm purs spago rescript
		pip pip-compile pip-sync pip-audit virtualenv pyenv pytest py.test ruff mypy pyright basedpyright ty black isort flake8 pylint pycodestyle
		pyflakes autopep8 yapf bandit vulture radon pyupgrade pre-commit prek lefthook django-admin flask uvicorn gunicorn hypercorn fastapi
		streamlit celery alembic jupyter jupytext papermill cython pyinstaller py-spy behave robot pydoc pipdeptree
		rspec rubocop standardrb brakeman cucumber srb steep yard irb erb rackup puma jekyll rbenv rvm
		phpunit pest phpstan psalm phpcs phpcbf php-cs-fixer pint rector behat phpize symfony
		java javac javap javadoc jar jshell jdeps jps jstack jcmd jmap keytool kotlinc ktlint detekt scalac checkstyle pmd sdk cs
		cc c++ gcc g++ cpp clang clang++ tcc gfortran nvcc emcc as nasm yasm ld lld ar ranlib nm objdump objcopy readelf size strip ldd otool lipo
		addr2line c++filt cmake ctest cpack autoconf automake autoreconf aclocal libtool libtoolize m4 bison yacc flex pkgconf vcpkg bear qmake
		gdb lldb gcov gcovr lcov genhtml gprof perf cppcheck ctags cscope doxygen swig xmake pio platformio
		swiftc xcodebuild xcodegen xcbeautify xcpretty plutil tuist carthage msbuild csc fsi mono
		zig nim crystal v odin dmd ldc2 dub ghc ghci runghc runhaskell ormolu fourmolu erl erlc iex dialyzer sbcl clj-kondo r octave
		busted stylua selene prove cpan cpanm perlcritic bats shellspec shellcheck shfmt solc slither anvil iverilog vvp verilator yosys ghdl
		lean lake coqc agda godot
		protoc flatc thrift capnp openapi-generator spectral redocly ajv graphql-codegen cue jsonnet dhall pkl opa conftest kustomize kubeconform
		tflint tfsec hadolint actionlint yamllint markdownlint markdownlint-cli2 taplo dprint codespell typos cspell vale sqlfluff semgrep gitleaks
		pandoc asciidoctor mdbook zola quarto typst latex xelatex lualatex latexmk bibtex biber tectonic dot plantuml mmdc gnuplot
		msgfmt msgmerge xgettext convert magick identify mogrify ffmpeg ffprobe sox exiftool optipng svgo rsvg-convert
		apt apt-get apt-cache dpkg apk dnf yum rpm pacman zypper brew`
)

// programs holds the guard's tables, keyed by program name.
type programs struct {
	plain    map[string]bool
	tools    map[string]tool
	wrappers map[string]wrapper
	outward  map[string]outwardKind
}

var tables = sync.OnceValue(func() programs {
	return programs{
		plain: expandKeys(map[string]bool{shellCommands: true, fileReaders: true, fileWriters: true, systemReaders: true, toolchains: true}),
		tools: toolTable(), wrappers: wrapperTable(), outward: outwardTable(),
	}
})

// has reports whether any table or list names a program.
func (p programs) has(name string) bool {
	return p.plain[name] || p.canReachOut(name) || oneOf(name, interpreters)
}

// canReachOut reports whether a program is outward, always or with some arguments.
func (p programs) canReachOut(name string) bool {
	_, isTool := p.tools[name]
	_, isWrapper := p.wrappers[name]
	_, isOutward := p.outward[name]
	return isTool || isWrapper || isOutward || oneOf(name, "git eval trap source . alias "+shells+" "+requestPrograms)
}

// CanReachOut reports whether some use of a program is outward, so that its name alone must not be allowed.
func CanReachOut(program string) bool { return tables().canReachOut(programName(program)) }

// expandKeys turns a map whose keys are lists of names into a map with a key for each name.
func expandKeys[V any](byList map[string]V) map[string]V {
	byName := map[string]V{}
	for list, value := range byList {
		for name := range strings.FieldsSeq(list) {
			byName[name] = value
		}
	}
	return byName
}
