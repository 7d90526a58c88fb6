package rex

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"hench/internal/core"
)

// slugRule is the number of one of Rex's ways to name an item's file.
type slugRule int

const maxSlug = 40

// usedSlugRule returns the rule that tree-meta.json names, or else the rule that the existing file names follow.
func (s *snapshot) usedSlugRule() (slugRule, error) {
	switch s.slugRule {
	case 0:
	case 1, 2:
		return slugRule(s.slugRule), nil
	default:
		return 0, fmt.Errorf("%s names slug rule %d, and hench knows only 1 and 2; add the item with rex", metaFile, s.slugRule)
	}
	for _, it := range s.items {
		name := path.Base(cmp.Or(it.folder, strings.TrimSuffix(it.file.path, ".md")))
		text, short := slugText(it.task.Title), shortID(it.task.ID)
		if name == withShortID(text, short) && len(it.task.Title) > maxSlug && name != cut(text, maxSlug)+"-"+short {
			return 1, nil
		}
	}
	return 2, nil
}

// slug returns the file name for a new item. On a collision Rex would rename the sibling too, which hench does not.
func (r slugRule) slug(title string, id core.ItemID, taken func(string) bool) string {
	text, short := slugText(title), shortID(id)
	long := len([]rune(title)) > maxSlug || len(text) > maxSlug
	switch plain := cut(text, maxSlug); {
	case !taken(plain) && (r == 2 || !long):
		return plain
	case r == 2:
		return firstFree(plain+"-"+short, 2, taken)
	}
	return firstFree(withShortID(text, short), 1, taken)
}

// slugTaken reports whether a new item cannot be at stem, as a file now or as a folder later.
func (s *Store) slugTaken(stem string) bool {
	return path.Base(stem)+".md" == indexFile || s.exists(stem+".md") || s.occupied(stem)
}

// firstFree returns name, numbered from first on if it is taken.
func firstFree(name string, first int, taken func(string) bool) string {
	free := name
	for n := first; taken(free); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

func slugText(title string) string {
	ascii := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(title))
	return cmp.Or(strings.Join(slugWords(ascii), "-"), "untitled")
}

func shortID(id core.ItemID) string {
	all := strings.Join(slugWords(strings.ToLower(string(id))), "")
	return cmp.Or(all[:min(len(all), 6)], "item")
}

func slugWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

func withShortID(text, short string) string { return cut(text, maxSlug-1-len(short)) + "-" + short }

// cut shortens a slug to n bytes. As in Rex, a shortened slug loses its last word even if that was whole.
func cut(slug string, n int) string {
	if len(slug) <= n {
		return slug
	}
	slug = strings.TrimRight(slug[:n], "-")
	if at := strings.LastIndexByte(slug, '-'); at >= 0 {
		return slug[:at]
	}
	return slug
}
