package manual

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const checkoutRoot = "../../.."

// manualPage is what the tests check in one Markdown file.
type manualPage struct {
	path    string   // from the checkout's root, with slashes
	scripts []string // the blocks of shell commands
	quoted  []string // inline code, and the lines of other blocks
	links   []string
	anchors []string
}

// readManual returns the pages at the checkout's root, in docs/ and in the reference.
func readManual(t *testing.T) []manualPage {
	t.Helper()
	var pages []manualPage
	for _, dir := range []string{"", "docs/", "docs/reference/"} {
		files, _ := filepath.Glob(filepath.Join(checkoutRoot, dir, "*.md"))
		if len(files) == 0 {
			t.Fatalf("%q has no page", dir)
		}
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, parsePage(dir+filepath.Base(file), source))
		}
	}
	return pages
}

func parsePage(path string, source []byte) manualPage {
	page := manualPage{path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			code := string(node.Lines().Value(source))
			if slices.Contains([]string{"sh", "bash", "zsh", "shell", "console"}, string(node.Language(source))) {
				page.scripts = append(page.scripts, code)
			} else {
				page.quoted = append(page.quoted, strings.Split(code, "\n")...)
			}
		case *ast.CodeSpan:
			page.quoted = append(page.quoted, plainText(node, source))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.Heading:
			page.addAnchor(plainText(node, source))
		}
		return ast.WalkContinue, nil
	})
	return page
}

// addAnchor names a heading as GitHub does.
func (p *manualPage) addAnchor(heading string) {
	slug := regexp.MustCompile(`[^\pL\pN_ -]`).ReplaceAllString(strings.ToLower(heading), "")
	slug = strings.ReplaceAll(slug, " ", "-")
	anchor := slug
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", slug, n)
	}
	p.anchors = append(p.anchors, anchor)
}

func plainText(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plainText(child, source))
	}
	return all.String()
}

// TestManualLinks follows each link within the checkout, and checks that the README lists every page.
func TestManualLinks(t *testing.T) {
	pages := map[string]manualPage{}
	for _, page := range readManual(t) {
		pages[page.path] = page
	}
	for _, page := range pages {
		if page.path != "README.md" && !slices.Contains(pages["README.md"].links, page.path) {
			t.Errorf("README.md does not list %s", page.path)
		}
		for _, link := range page.links {
			to, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", page.path, err)
				continue
			} else if to.IsAbs() {
				continue
			}
			target := (&url.URL{Path: "/" + page.path}).ResolveReference(to).Path[1:]
			if _, err := os.Stat(filepath.Join(checkoutRoot, target)); err != nil {
				t.Errorf("%s links to %s, which is not there", page.path, link)
			} else if to.Fragment != "" && !slices.Contains(pages[target].anchors, to.Fragment) {
				t.Errorf("%s links to %s, and there is no such heading", page.path, link)
			}
		}
	}
}

// TestManualIsShort keeps the hand-written manual at a length that a newcomer will read.
func TestManualIsShort(t *testing.T) {
	const maxPages, maxWords = 18, 18_000
	pages, _ := filepath.Glob(filepath.Join(checkoutRoot, "docs", "*.md"))
	pages = append(pages, filepath.Join(checkoutRoot, "README.md"))
	words := 0
	for _, page := range pages {
		source, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		words += len(strings.Fields(string(source)))
	}
	if len(pages) > maxPages || words > maxWords {
		t.Errorf("the manual has %d words in %d pages; move details for look-up to a command's help", words, len(pages))
	}
}
