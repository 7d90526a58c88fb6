package gate

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

const (
	goModuleTests    = "go test ./..."
	goWorkspaceTests = "go test $(go list -m -f '{{.Path}}/...')" // "./..." matches nothing outside a module
)

// goPart returns the command that tests a Go module, or "" if the module only lists tools.
// The module needs no test file, since go test also shows that the code compiles.
func (t *tree) goPart(p part) string {
	isBuilt := func(file string) bool {
		header, _, _ := strings.Cut("\n"+t.root.read(file), "\npackage ")
		return path.Base(file) != "tools.go" && !strings.Contains(header, "build tools") && !strings.Contains(header, "build ignore")
	}
	if !slices.ContainsFunc(p.sources, isBuilt) {
		return ""
	}
	if workspace, modules := t.goWorkspace(p.dir); workspace != "" && !slices.Contains(modules, p.dir) {
		return "GOWORK=off " + goModuleTests // go refuses a module that the workspace leaves out
	}
	return goModuleTests
}

// goWorkspace returns the folder of the go.work that applies in dir, or "", and the folders of its modules.
func (t *tree) goWorkspace(dir string) (workspace string, modules []string) {
	for ; !t.paths[path.Join(dir, "go.work")]; dir = path.Dir(dir) {
		if dir == "." {
			return "", nil
		}
	}
	work, err := modfile.ParseWork("go.work", []byte(t.root.read(path.Join(dir, "go.work"))), nil)
	if err != nil {
		return "", nil // go names the fault
	}
	for _, use := range work.Use {
		modules = append(modules, path.Join(dir, use.Path))
	}
	return dir, modules
}
