// Gendocs writes a release's man pages and completions into the folder that it is given,
// under PROGRAM/man1 and PROGRAM/completions. Its tests keep the pages in docs/reference current.
// It is a program of its own so that hench does not link a Markdown parser.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hench/internal/cli"
	fleetcli "hench/internal/fleet/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "Usage: go run ./internal/gendocs FOLDER")
		os.Exit(2)
	}
	if err := generate(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "gendocs:", err)
		os.Exit(1)
	}
}

func generate(dir string) error {
	hench, gnhf := cli.Programs()
	fleet := fleetcli.Program()
	return errors.Join(writeFiles(hench, dir), writeFiles(gnhf, dir), writeFiles(fleet, dir))
}

func writeFiles(root *cobra.Command, dir string) error {
	name := root.Name()
	man, completions := filepath.Join(dir, name, "man1"), filepath.Join(dir, name, "completions")
	if err := errors.Join(os.RemoveAll(man), os.MkdirAll(man, 0o777), os.MkdirAll(completions, 0o777)); err != nil {
		return err
	}
	for _, cmd := range tree(root) {
		if err := os.WriteFile(filepath.Join(man, cli.Slug(cmd)+".1"), manPage(cmd), 0o666); err != nil {
			return err
		}
	}
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(completions, name+".bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_"+name)),
		root.GenFishCompletionFile(filepath.Join(completions, name+".fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, name+".ps1")),
	)
}
