package main

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"strconv"
)

// declaration is a type or a method in the source.
type declaration struct {
	folder, name string
	file         *ast.File
	comment      string
	shape        ast.Expr   // a type's definition, or the first struct that a method spells out
	words        []constant // the string constants of a type
}

type constant struct{ name, value, comment string }

// declarations maps names such as internal/journal.Sum and internal/journal.Sum.MarshalJSON to what they declare.
type declarations map[string]*declaration

func declarationsIn(source sourceFiles) declarations {
	all := declarations{}
	for folder, files := range source {
		for _, file := range files {
			for _, decl := range file.Decls {
				all.add(folder, file, decl)
			}
		}
	}
	return all
}

func (all declarations) add(folder string, file *ast.File, decl ast.Decl) {
	entry := func(name string) *declaration {
		key := folder + "." + name
		all[key] = cmp.Or(all[key], &declaration{folder: folder, name: name, file: file})
		return all[key]
	}
	if method, ok := decl.(*ast.FuncDecl); ok && method.Recv != nil {
		for node := range ast.Preorder(method) {
			if shape, ok := node.(*ast.StructType); ok {
				entry(types.ExprString(method.Recv.List[0].Type) + "." + method.Name.Name).shape = shape
				break
			}
		}
	}
	group, ok := decl.(*ast.GenDecl)
	if !ok {
		return
	}
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			d := entry(spec.Name.Name)
			d.file = file
			d.shape = spec.Type
			d.comment = oneLine(cmp.Or(spec.Doc, group.Doc))
		case *ast.ValueSpec:
			if group.Tok != token.CONST || spec.Type == nil || len(spec.Values) == 0 {
				continue
			}
			if value, err := strconv.Unquote(types.ExprString(spec.Values[0])); err == nil && value != "" {
				d := entry(types.ExprString(spec.Type))
				d.words = append(d.words, constant{spec.Names[0].Name, value, oneLine(spec.Doc, spec.Comment)})
			}
		}
	}
}

// resolve returns the type that an expression in another declaration names, or nil if that is not one of hench's own.
func (all declarations) resolve(in *declaration, expr ast.Expr) *declaration {
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok {
		return all[in.folder+"."+types.ExprString(expr)]
	}
	for _, spec := range in.file.Imports {
		folder, own := importedFolder(spec)
		if own && cmp.Or(spec.Name, ast.NewIdent(path.Base(folder))).Name == types.ExprString(selector.X) {
			return all[folder+"."+selector.Sel.Name]
		}
	}
	return nil
}
