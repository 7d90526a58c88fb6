package gate

import (
	"path"
	"slices"

	"github.com/BurntSushi/toml"
)

// cargoManifest is what a Cargo.toml says of the crates that cargo test covers.
type cargoManifest struct {
	Package   *struct{}
	Workspace *struct {
		Exclude        []string
		DefaultMembers []string `toml:"default-members"`
	}
}

func (t *tree) cargoManifest(dir string) cargoManifest {
	var manifest cargoManifest
	_ = toml.Unmarshal([]byte(t.root.read(path.Join(dir, "Cargo.toml"))), &manifest) // cargo names the fault
	return manifest
}

// rustPart returns the command that tests a crate or a whole workspace. It returns "" for a member of a workspace.
func (t *tree) rustPart(p part, f folder) string {
	// An extension links only inside Python or Node, whose tests cover it.
	isExtension := matches(`extension-module|\bnapi\b`, f.read("Cargo.toml")) && t.cargoManifest(p.dir).Package != nil
	if isExtension || t.cargoWorkspace(p.dir) != p.dir {
		return ""
	}
	return t.cargoTests(p.dir)
}

func (t *tree) cargoTests(dir string) string {
	// Where the workspace's root is a package too, cargo tests that package alone.
	if m := t.cargoManifest(dir); m.Package != nil && m.Workspace != nil && m.Workspace.DefaultMembers == nil {
		for crate := range t.manifests[rust] {
			if crate != dir && t.cargoWorkspace(crate) == dir {
				return "cargo test --workspace"
			}
		}
	}
	return "cargo test"
}

// cargoWorkspace returns the root of the workspace that a crate is in, or the crate's own folder.
func (t *tree) cargoWorkspace(crate string) string {
	for dir := crate; ; dir = path.Dir(dir) {
		if workspace := t.cargoManifest(dir).Workspace; workspace != nil {
			if !slices.ContainsFunc(workspace.Exclude, func(name string) bool { return isBelow(crate, path.Join(dir, name)) }) {
				return dir
			}
		}
		if dir == "." {
			return crate
		}
	}
}
