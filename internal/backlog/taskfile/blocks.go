package taskfile

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxListSteps allows a million lines in lists, since goldmark takes two steps on a line for each list that it lies in.
const maxListSteps = 2_000_000

// parseBlocks parses the blocks of a Markdown text.
// It does not parse links or emphasis, since no task depends on them and their cost is not linear.
func parseBlocks(name, source string) (root ast.Node, plain []byte, err error) {
	// Each replacement is as long as what it replaces, so that offsets in the result are also offsets in the file.
	plain = []byte(strings.NewReplacer("\r\n", " \n", "\r", "\n", "\u00A0", "  ").Replace(source))

	var spent stepCount
	var parsers []util.PrioritizedValue
	for i, p := range []parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(),
		container{parser.NewListParser(), &spent}, container{parser.NewListItemParser(), &spent},
		parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
		container{parser.NewBlockquoteParser(), &spent}, comments{parser.NewHTMLBlockParser()}, parser.NewParagraphParser(),
	} {
		parsers = append(parsers, util.Prioritized(p, i))
	}
	root = parser.NewParser(parser.WithBlockParsers(parsers...)).Parse(text.NewReader(plain))
	if spent.exceeded {
		return nil, nil, errTooDeep(name)
	}
	return root, plain, nil
}

func errTooDeep(name string) error {
	return fmt.Errorf("%s nests lists or quotations over %d deep, or too deep for its length\nFlatten them, or split the file.", name, maxDepth)
}

type stepCount struct {
	steps    int
	exceeded bool
}

// container wraps the parser of a list or a quotation, to enforce the limits on depth and steps.
type container struct {
	parser.BlockParser
	*stepCount
}

func (c container) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if c.exceeded = c.exceeded || len(pc.OpenedBlocks()) > 2*maxDepth+1; c.exceeded {
		return nil, parser.NoChildren
	}
	return c.BlockParser.Open(parent, r, pc)
}

// Continue also keeps a list open around fenced code that is indented too little, as pasted code often is.
// CommonMark would end the list there, and read the closing fence as an opening one that hides the next tasks.
func (c container) Continue(node ast.Node, r text.Reader, pc parser.Context) parser.State {
	c.steps++
	if c.exceeded = c.exceeded || c.steps > maxListSteps; c.exceeded {
		return parser.Close
	}
	if node.Kind() != ast.KindBlockquote && pc.LastOpenedBlock().Node.Kind() == ast.KindFencedCodeBlock {
		line, _ := r.PeekLine()
		indent, _ := util.IndentWidth(line, r.LineOffset())
		if item, ok := node.(*ast.ListItem); !ok || indent < item.Offset {
			return parser.Continue | parser.HasChildren
		}
	}
	return c.BlockParser.Continue(node, r, pc)
}

// comments wraps the HTML parser so that it parses only comments. A tag such as <details> then hides no list below it.
type comments struct{ parser.BlockParser }

func (c comments) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if line, _ := r.PeekLine(); !bytes.HasPrefix(bytes.TrimSpace(line), []byte("<!--")) {
		return nil, parser.NoChildren
	}
	return c.BlockParser.Open(parent, r, pc)
}
