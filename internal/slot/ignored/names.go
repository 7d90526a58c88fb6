package ignored

import (
	"path"
	"slices"
	"strings"

	"hench/internal/secret"
)

// isPackages reports whether a path is named as installed packages are.
func isPackages(name string) bool {
	switch base := path.Base(name); base {
	case "node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".pnp.cjs", ".pnp.loader.mjs",
		".venv", "venv", "site-packages", "__pypackages__":
		return true
	case "cache", "unplugged", "install-state.gz":
		return path.Base(path.Dir(name)) == ".yarn"
	case "bundle":
		return path.Base(path.Dir(name)) == "vendor"
	}
	return false
}

// isCache reports whether a path is named as a cache or a report is: output that no test runs, or that is keyed by its inputs.
func isCache(name string) bool {
	switch base := path.Base(name); base {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".ipynb_checkpoints", ".tox", ".nox",
		".cache", ".parcel-cache", ".sass-cache", ".turbo", ".nx", ".angular", ".vite", ".eslintcache", ".stylelintcache",
		".gradle", ".ccache", ".zig-cache", "zig-cache", ".terraform", ".direnv", ".phpunit.cache", ".phpunit.result.cache",
		".coverage", ".nyc_output", "htmlcov", "coverage.out", "coverage.xml", "lcov.info", "junit.xml",
		"test-results", "playwright-report", ".DS_Store", "Thumbs.db":
		return true
	default:
		return base == "coverage" || strings.HasPrefix(base, ".coverage.")
	}
}

// isBuildFolder reports whether a path is named as a build's folder is.
func isBuildFolder(name string) bool {
	switch base := path.Base(name); base {
	case "target", "build", "_build", ".build", "builddir", "dist", "out", "obj", "CMakeFiles", ".libs", ".deps",
		".next", ".nuxt", ".output", ".svelte-kit", ".docusaurus", "storybook-static", "_site",
		"zig-out", "dist-newstyle", ".stack-work", "DerivedData":
		return true
	default:
		return strings.HasPrefix(base, "cmake-build-") || strings.HasPrefix(base, "bazel-")
	}
}

// isInBuildFolder reports whether a path, or a folder above it, is named as a build's folder is.
func isInBuildFolder(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), isBuildFolder)
}

// isBuildFile reports whether a path is named as a compiler's product is.
func isBuildFile(name string) bool {
	switch path.Ext(name) {
	case ".o", ".obj", ".a", ".lo", ".la", ".so", ".dylib", ".dll", ".exe", ".pdb", ".gch", ".pch", ".gcda", ".gcno",
		".pyc", ".pyo", ".pyd", ".class", ".beam", ".hi", ".rlib", ".tsbuildinfo":
		return true
	}
	return slices.Contains([]string{"CMakeCache.txt", "CTestTestfile.cmake", "cmake_install.cmake"}, path.Base(name))
}

// isLog reports whether a file is named as a log is, or is in a folder of logs.
func isLog(name string) bool {
	base := path.Base(name)
	isRotated := path.Ext(strings.TrimRight(base, ".0123456789")) == ".log"
	folder := path.Base(path.Dir(name))
	isInLogs := (folder == "log" || folder == "logs") && !isCode(name) && !strings.HasPrefix(base, ".")
	return isRotated || isInLogs || base == "nohup.out"
}

// isCode reports whether a file is named as source code is.
func isCode(name string) bool {
	switch path.Ext(name) {
	case ".go", ".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".inc", ".m", ".swift", ".zig", ".java", ".kt", ".scala", ".cs",
		".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".css",
		".py", ".pyi", ".rb", ".php", ".dart", ".ex", ".erl", ".hs", ".ml", ".lua", ".sh", ".sql", ".graphql", ".proto":
		return true
	}
	return false
}

// isGeneratedName reports whether a file is named as generated code is, or is in a folder for that.
func isGeneratedName(name string) bool {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if slices.Contains([]string{"gen", "generated", "codegen"}, strings.Trim(folder, "._")) {
			return true
		}
	}
	base := path.Base(name)
	marks := []string{"generated", ".gen.", "_gen.", ".pb.", "_pb.", "_pb2", ".g.", ".freezed.", "_templ.", ".tab.", ".yy."}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(base, mark) })
}

// isToolSettings reports whether a path is among the local settings of an agent, an editor or a hook manager.
func isToolSettings(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case ".claude", ".codex", ".gemini", ".cursor", ".copilot", ".opencode", ".pi", ".rovodev", ".vscode", ".idea", ".husky",
			".mcp.json", "opencode.json", "CLAUDE.local.md", "AGENTS.override.md":
			return true
		}
	}
	return false
}

// isPrivate reports whether a path is named as secrets, env files and local settings are. These never go into git.
func isPrivate(name string) bool {
	base := path.Base(name)
	isEnv := base == ".envrc" || base == ".dev.vars" || base == ".npmrc" || strings.HasPrefix(base, ".env.")
	isLocal := strings.Contains(base+".", ".local.") || strings.HasPrefix(base, "local.") || base == "local_settings.py"
	return isEnv || isLocal || secret.InName(name) || isToolSettings(name)
}
