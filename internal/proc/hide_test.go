//go:build unix

package proc_test

import (
	"testing"

	"hench/internal/proc"
)

// checkoutAndSlot makes a checkout with links to it and a slot beside it, and returns their parent.
func checkoutAndSlot(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	output(t, proc.Direct{}, proc.Command{Dir: dir, Args: proc.Shell(`set -e
		mkdir -p checkout/.git slot/a slot/b lib
		touch checkout/code checkout/.env checkout/.git/HEAD lib/code notes
		cp /bin/sh checkout/sh
		ln -s checkout alias; ln -s . parent; ln -s checkout/code shortcut; ln -s lib lib-alias; ln -s loop loop`)})
	return dir
}

func TestHiddenFolderCannotBeRead(t *testing.T) {
	dir := checkoutAndSlot(t)
	keeper := startConfined(t, proc.KeeperOptions{Writable: []string{dir + "/slot"}})
	output(t, proc.Direct{}, proc.Command{Dir: dir, Args: proc.Shell("touch newer-than-the-keeper")})

	for script, allowed := range map[string]bool{
		"cat notes newer-than-the-keeper lib/code lib-alias/code": true,
		"cat checkout/.git/HEAD checkout/.env && ls checkout":     true,
		"echo > slot/a/x && ln slot/a/x slot/b && cat slot/b/x":   true,

		"cat checkout/code": false, "cat alias/code": false, "cat parent/checkout/code": false,
		"cat shortcut": false, "checkout/sh -c :": false, "echo > lib/code": false,
	} {
		cmd := proc.Command{Dir: dir, Args: proc.Shell(script), Hidden: dir + "/alias"}
		cmd.Visible = []string{dir + "/checkout/.git", dir + "/checkout/.env", dir + "/checkout/missing"}
		if err := keeper.Run(t.Context(), cmd); (err == nil) != allowed {
			t.Errorf("%s: got %v", script, err)
		}
		output(t, keeper, proc.Command{Dir: dir, Args: proc.Shell("cat checkout/code")})
	}
}

func TestHiddenIsIgnoredWhereItCannotWork(t *testing.T) {
	dir := checkoutAndSlot(t)
	for name, writable := range map[string][]string{
		"unconfined":              nil,
		"below a writable folder": {dir + "/parent"},
		"writable itself":         {dir + "/checkout"},
	} {
		t.Run(name, func(t *testing.T) {
			keeper := startConfined(t, proc.KeeperOptions{Writable: writable})
			output(t, keeper, proc.Command{Dir: dir, Args: proc.Shell("cat checkout/code"), Hidden: dir + "/checkout"})
		})
	}
}
