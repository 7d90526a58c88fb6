package ignored

import (
	"os"
	"path/filepath"
)

// slotTarget returns what a link of the checkout is to point at in a slot.
// A target inside the checkout becomes the same place in the slot. It is not ok if the target holds the checkout.
func (c *Checkout) slotTarget(name string) (target string, ok bool) {
	root := resolve(c.repo.Root)
	link := filepath.Join(root, name)
	target, err := os.Readlink(link)
	if err != nil {
		return "", false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	if !isWithin(root, target) {
		target = resolve(target) // it may come back through another link
	}
	if isWithin(root, target) {
		relative, err := filepath.Rel(filepath.Dir(link), target)
		return relative, err == nil
	}
	return target, !isWithin(target, root)
}

// resolve follows the links in as much of a path as exists.
func resolve(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(resolve(parent), filepath.Base(name))
	}
	return name
}

func isWithin(dir, name string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(relative)
}
