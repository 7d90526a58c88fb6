package gate

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Untracked returns the folder of packages in dir that a gate runs on and that a fresh worktree lacks,
// and a command that would make it in most projects. Both are empty if there is none.
func Untracked(command, dir string) (folder, install string) {
	program := firstProgram(command)
	if env := filepath.Dir(filepath.Dir(program)); filepath.IsLocal(env) && env != "." && exists(dir, env, "pyvenv.cfg") {
		return env, pipInstall(env)
	}
	if slices.Contains([]string{"npm", "npx"}, program) && exists(dir, "node_modules") {
		return "node_modules", "npm install --no-package-lock"
	}
	return "", ""
}

func pipInstall(env string) string {
	return "python3 -m venv " + env + " && " + env + "/bin/pip install -e . pytest"
}

// ImportsCheckout reports whether a gate would use the Python environment env, and that has
// an editable install from below root. In a worktree, its tests may then import the code in root.
func ImportsCheckout(command, env, root string) bool {
	program := firstProgram(command)
	ownEnvironment := program == "uv" || filepath.IsLocal(program) && filepath.Base(filepath.Dir(program)) == "bin"
	if env == "" || ownEnvironment || strings.Contains(command, "PYTHONPATH=") {
		return false
	}
	origins, _ := fs.Glob(os.DirFS(env), "lib/python*/*-packages/*.dist-info/direct_url.json") // the pattern is well-formed
	return slices.ContainsFunc(origins, func(origin string) bool {
		source, err := filepath.Rel(root, editableSource(filepath.Join(env, origin)))
		return err == nil && filepath.IsLocal(source)
	})
}

// editableSource returns the folder that a package's direct_url.json names as its editable source, or "".
func editableSource(path string) string {
	var origin struct {
		URL string `json:"url"`
		Dir struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &origin) != nil || !origin.Dir.Editable {
		return ""
	}
	address, err := url.Parse(origin.URL)
	if err != nil {
		return ""
	}
	source, _ := filepath.EvalSymlinks(address.Path) // one that is gone is imported by nobody
	return source
}
