//go:build unix

package packages_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/slot/packages"
)

// realPython returns the interpreter on PATH, and the name of its folder under lib.
func realPython(t *testing.T) (interpreter, lib string) {
	const script = "import os, sys; print(os.path.realpath(sys.executable)); print('python%d.%d' % sys.version_info[:2])"
	out, err := exec.Command("python3", "-c", script).Output()
	if err != nil {
		t.Skipf("python3 is missing: %v", err)
	}
	interpreter, lib, _ = strings.Cut(strings.TrimSpace(string(out)), "\n")
	return interpreter, lib
}

// pythonProject has a package under src, which says whose it is.
type pythonProject struct {
	*fixture
	interpreter, lib string
}

func newPythonProject(t *testing.T) pythonProject {
	interpreter, lib := realPython(t)
	f := newFixture(t, files{
		"pyproject.toml": "[project]\nname = 'shop'\n", "requirements.txt": "dep==1.0\n",
		"src/shop/__init__.py": "whose = 'slot'", "src/shop/old.py": "",
	})
	f.write(f.user, files{"src/shop/__init__.py": "whose = 'user'"})
	return pythonProject{f, interpreter, lib}
}

// venv makes a virtual environment.
func (p pythonProject) venv(prefix string) {
	p.write(prefix, files{
		"pyvenv.cfg": "home = " + filepath.Dir(p.interpreter) + "\ninclude-system-site-packages = false\n",
		"bin/python": "-> " + p.interpreter, "bin/python3": "-> python",
	})
}

// fill installs a dependency, a script, a pip that prints nothing, and hooks that lead to the project.
func (p pythonProject) fill(prefix, interpreter string, hooks files) {
	site := prefix + "/lib/" + p.lib + "/site-packages"
	p.write(site, files{"dep.py": "", "dep-1.0.dist-info/METADATA": "", "pip.py": "", "pip-24.dist-info/METADATA": ""})
	p.write(site, hooks)
	p.write(prefix, files{"bin/shop": "#!" + interpreter + "\nimport dep, shop\nprint(shop.whose)\n"})
}

func (p pythonProject) editable() files {
	return files{
		"__editable__.shop.pth":            p.user + "/src\n",
		"shop-1.dist-info/direct_url.json": `{"url": "file://` + p.user + `", "dir_info": {"editable": true}}`,
	}
}

func TestImportsTheSlotsCode(t *testing.T) {
	for name, hooks := range map[string]func(p pythonProject) files{
		"path file":          pythonProject.editable,
		"relative path file": func(pythonProject) files { return files{"shop.pth": "../../../../src"} },
		"egg-link": func(p pythonProject) files {
			return files{"easy-install.pth": p.user + "/src\n", "shop.egg-link": p.user + "/src\n../"}
		},
		"import finder": func(p pythonProject) files {
			return files{
				"__editable__.shop.pth": "import __editable___shop_finder",
				"__editable___shop_finder.py": "import sys, importlib.util as u\nclass Finder:\n" +
					"  def find_spec(name, *_):\n" +
					"    if name == 'shop': return u.spec_from_file_location(name, '" + p.user + "/src/shop/__init__.py')\n" +
					"sys.meta_path.append(Finder)\n",
			}
		},
		"a copy of the user's code": func(p pythonProject) files {
			return files{"shop/__init__.py": "whose = 'copy'", "shop-1.dist-info/direct_url.json": `{"url": "file://` + p.user + `", "dir_info": {}}`}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPythonProject(t)
			prefix := p.user + "/.venv"
			p.venv(prefix)
			p.fill(prefix, prefix+"/bin/python", hooks(p))
			p.write(prefix, files{"bin/activate": "PATH=\"" + prefix + "/bin:$PATH\"\n"})
			p.start(".venv/bin/", ".venv/lib/", ".venv/pyvenv.cfg")
			p.install()
			p.wantCommands()

			p.wantOutput(".venv/bin/shop", "slot")
			p.wantOutput(". .venv/bin/activate && shop", "slot")
			must(t, os.Remove(p.slot+"/src/shop/old.py"))
			p.wantOutput(`.venv/bin/python -c 'import importlib.util as u; print(u.find_spec("shop.old"))'`, "None")
			p.wantIdle()
			if got := p.checkout.Visible(); !slices.Equal(got, []string{prefix}) {
				t.Errorf("Visible() = %q", got)
			}
		})
	}
}

func TestEnvironmentsOutsideTheCheckout(t *testing.T) {
	onPath := func(p pythonProject, dirs ...string) {
		p.Setenv("PATH", strings.Join(append(dirs, os.Getenv("PATH")), ":"))
	}
	// Each returns the folder of the user's scripts.
	for name, arrange := range map[string]func(p pythonProject) string{
		"active": func(p pythonProject) string {
			prefix := p.top + "/env"
			p.venv(prefix)
			p.fill(prefix, prefix+"/bin/python", p.editable())
			p.Setenv("VIRTUAL_ENV", prefix)
			onPath(p, prefix+"/bin")
			return prefix + "/bin"
		},
		"pyenv": func(p pythonProject) string {
			prefix := p.top + "/pyenv/versions/3.99.10"
			p.write(p.top+"/pyenv", files{"shims/shop": "#!/bin/sh\necho shim", "version": "2.7", "versions/3.99.9/README": ""})
			p.write(p.user, files{".python-version": "3.99\n"})
			p.write(prefix, files{"bin/python3": "-> " + p.interpreter})
			p.fill(prefix, prefix+"/bin/python3", p.editable())
			onPath(p, p.top+"/pyenv/shims")
			return prefix + "/bin"
		},
		"in the home folder": func(p pythonProject) string {
			p.write(p.top+"/system", files{"bin/python3": "-> " + p.interpreter})
			p.fill(p.top+"/home/.local", p.interpreter, p.editable())
			onPath(p, p.top+"/home/.local/bin", p.top+"/system/bin")
			return p.top + "/home/.local/bin"
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPythonProject(t)
			bin := arrange(p)
			p.start()
			p.install()
			p.wantCommands()
			p.wantOutput("shop", "slot")
			p.wantOutput(bin+"/shop", "slot")

			// An agent's pip installs into the slot's own environment.
			const installsIn = `python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))'`
			site, err := p.shell(p.slot, installsIn)
			must(t, err)
			if !strings.HasPrefix(site, packages.PrivateDir(p.stateFile())) {
				t.Fatalf("pip would install into %s", site)
			}
			p.write(site, files{"undeclared.py": ""})
			p.install()
			p.wantOutput(`python3 -c 'import importlib.util as u; print(u.find_spec("undeclared"))'`, "None")
		})
	}
}

func TestInstallsNewRequirements(t *testing.T) {
	const project = "[project]\nname = 'shop'\n"
	for name, test := range map[string]struct {
		change files
		want   []string
	}{
		"a tool's setting": {files{"pyproject.toml": project + "[tool.ruff]\nline-length = 99\n"}, nil},
		"requirements":     {files{"requirements.txt": "dep==1.0\nmore==2.0\n"}, []string{"-m pip install -r requirements.txt"}},
		"a pin":            {files{"requirements.txt": "dep==1.1\n"}, []string{"-m pip install -r requirements.txt"}},
		"a dependency":     {files{"pyproject.toml": project + "dependencies = ['more>=2']\n"}, []string{"-m pip install 'more>=2'"}},
		"a script":         {files{"pyproject.toml": project + "[project.scripts]\nsell = 'shop:sell'\n"}, []string{"-e ."}},
		"a lockfile":       {files{"uv.lock": "new"}, []string{".: uv sync --frozen"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPythonProject(t)
			p.program("uv", "true")
			p.venv(p.user + "/.venv")
			p.fill(p.user+"/.venv", p.user+"/.venv/bin/python", p.editable())
			p.start(".venv/")
			p.install()
			p.write(p.slot, test.change)
			p.install("uv.lock")
			p.wantCommands(test.want...)
			p.wantIdle()
			p.wantOutput(".venv/bin/shop", "slot")
		})
	}
}

func TestInstallsRequirementsThatLandedInAnEarlierRun(t *testing.T) {
	p := newPythonProject(t)
	p.venv(p.user + "/venv")
	p.fill(p.user+"/venv", p.user+"/venv/bin/python", nil)
	landed := files{"requirements.txt": "dep==1.0\nmore\n", "requirements-docs.txt": "sphinx\n"}
	p.write(p.user, landed)
	p.write(p.slot, landed)
	p.start("venv/")
	p.install()
	p.wantCommands("-r requirements.txt")
}

func TestEnvironmentThatIsALink(t *testing.T) {
	p := newPythonProject(t)
	prefix := p.top + "/env"
	p.venv(prefix)
	p.fill(prefix, prefix+"/bin/python", p.editable())
	p.write(p.user, files{".venv": "-> " + prefix})
	p.Setenv("VIRTUAL_ENV", prefix)
	p.Setenv("PATH", prefix+"/bin:"+os.Getenv("PATH"))
	p.start(".venv")
	p.install()
	p.wantOutput(".venv/bin/shop", "slot")
	p.wantOutput("shop", "slot")
}

// agentInstalls writes a package into the slot's .venv, as pip would.
func (p pythonProject) agentInstalls(name string, contents files) {
	p.Helper()
	site := p.slot + "/.venv/lib/" + p.lib + "/site-packages"
	record := name + ".dist-info/RECORD,,\n"
	for file, text := range contents {
		sum := sha256.Sum256([]byte(text))
		record += fmt.Sprintf("%s,sha256=%s,%d\n", file, base64.RawURLEncoding.EncodeToString(sum[:]), len(text))
	}
	p.write(site, contents)
	p.write(site, files{name + ".dist-info/RECORD": record})
}

// takeNotes follows an agent's work, and checks which packages it has added.
func (p pythonProject) takeNotes(want ...string) {
	p.Helper()
	p.installer.Recheck()
	notes, added, err := p.installer.Added()
	must(p.T, err)
	if !slices.Equal(added, want) {
		p.Fatalf("Added() found %q, want %q", added, want)
	}
	p.notes = notes
}

func startWithVenv(t *testing.T) pythonProject {
	p := newPythonProject(t)
	p.venv(p.user + "/.venv")
	p.fill(p.user+"/.venv", p.user+"/.venv/bin/python", p.editable())
	p.start(".venv/")
	p.install()
	return p
}

func TestAgentsPackagesReachOtherSlots(t *testing.T) {
	const findsMore = `.venv/bin/python -c 'import importlib.util as u; print(u.find_spec("more") != None)'`
	p := startWithVenv(t)
	p.agentInstalls("more-2.0", files{
		"more.py":           "",
		"../../../bin/more": "#!/bin/sh\n'''exec' \"" + p.slot + "/.venv/bin/python\" \"$0\" \"$@\"\n' '''\nimport more, sys; print(sys.prefix)\n",
	})
	p.takeNotes("more 2.0")
	notes := p.notes

	p.newSlot("2")
	p.install()
	p.wantCommands()
	p.wantOutput(".venv/bin/more", p.slot+"/.venv")
	p.wantIdle()
	p.takeNotes()

	// Other work does not have the package.
	p.install()
	p.wantOutput(findsMore, "False")

	// An agent that removes it takes the note back.
	p.notes = notes
	p.install()
	must(t, os.RemoveAll(p.slot+"/.venv/lib/"+p.lib+"/site-packages/more-2.0.dist-info"))
	p.takeNotes()
	for key := range notes {
		if text, ok := p.notes[key]; !ok || text != "" {
			t.Fatalf("the notes after a removal are %q", p.notes)
		}
	}

	// Without the stored files, pip is asked.
	p.notes = notes
	must(t, os.RemoveAll(p.opts.Store))
	p.install()
	p.wantCommands("--no-deps")

	// The user's own choice of version wins.
	p.write(p.user+"/.venv/lib/"+p.lib+"/site-packages", files{"more-3.0.dist-info/METADATA": ""})
	p.start(".venv/")
	p.install()
	p.wantCommands()
}

func TestPackagesThatNoGateGets(t *testing.T) {
	for name, agent := range map[string]func(p pythonProject){
		"an edited one": func(p pythonProject) {
			p.agentInstalls("more-2.0", files{"more.py": ""})
			p.write(p.slot+"/.venv/lib/"+p.lib+"/site-packages", files{"more.py": "edited = True"})
		},
		"the project, by its name":    func(p pythonProject) { p.agentInstalls("shop-2", files{"other.py": ""}) },
		"the project, by its modules": func(p pythonProject) { p.agentInstalls("fork-2", files{"shop/__init__.py": "whose = 'copy'"}) },
		"a folder of the project": func(p pythonProject) {
			p.agentInstalls("part-1", files{"part-1.dist-info/direct_url.json": `{"url": "file://` + p.slot + `/part", "dir_info": {}}`})
		},
		"one with a file outside": func(p pythonProject) { p.agentInstalls("more-2.0", files{"../../../../outside.py": ""}) },
	} {
		t.Run(name, func(t *testing.T) {
			p := startWithVenv(t)
			agent(p)
			p.takeNotes()
			p.install()
			p.wantOutput(".venv/bin/shop", "slot")
		})
	}
}
