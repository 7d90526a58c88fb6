package fakegithub

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// resolver is a field of an object that takes arguments. It may return a graphError.
type resolver = func(args object) any

// graphError is a refusal that GitHub itself would send.
type graphError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Path    []any  `json:"path,omitempty"`
}

// operation is a GraphQL request that fits the schema.
type operation struct {
	schema    *ast.Schema
	root      *ast.OperationDefinition
	variables object
	points    int

	refusals   []graphError
	mismatches []error // of the reply with the schema
}

func parseOperation(schema *ast.Schema, query string, variables object) (*operation, error) {
	doc, faults := gqlparser.LoadQueryWithRules(schema, query, rules.NewDefaultRules())
	if len(faults) > 0 {
		return nil, faults
	}
	if len(doc.Operations) != 1 {
		return nil, errors.New("it must have one operation")
	}
	op := &operation{schema: schema, root: doc.Operations[0]}
	for name := range variables {
		if op.root.VariableDefinitions.ForName(name) == nil {
			return nil, fmt.Errorf("it declares no variable %q", name)
		}
	}
	var err error
	if op.variables, err = validator.VariableValues(schema, op.root, variables); err != nil {
		return nil, err
	}
	requests, nodes, err := op.cost(op.root.SelectionSet, 1)
	if err == nil && nodes > 500_000 {
		err = fmt.Errorf("it may return %d nodes", nodes)
	}
	op.points = max(1, int(math.Round(float64(requests)/100)))
	return op, err
}

// cost follows GitHub's formula: a connection takes a request for each parent that it may have.
func (op *operation) cost(selections ast.SelectionSet, parents int) (requests, nodes int, err error) {
	for _, field := range op.fields(selections, "") {
		if field.Definition.Directives.ForName("deprecated") != nil {
			return 0, 0, fmt.Errorf("%s is deprecated", field.Name)
		}
		args, size := field.ArgumentMap(op.variables), 1
		if strings.HasSuffix(field.Definition.Type.Name(), "Connection") {
			size = intArg(args, "first") + intArg(args, "last")
			requests += parents
			nodes += parents * size
		} else if ids, ok := args["ids"].([]any); ok {
			size = len(ids)
		}
		if size < 1 || size > 100 {
			return 0, 0, fmt.Errorf("%s must ask for 1 to 100 nodes", field.Name)
		}
		moreRequests, moreNodes, err := op.cost(field.SelectionSet, parents*size)
		if err != nil {
			return 0, 0, err
		}
		requests += moreRequests
		nodes += moreNodes
	}
	return requests, nodes, nil
}

// fields returns the selected fields that apply to a type, or all of them if
// typeName is empty.
func (op *operation) fields(selections ast.SelectionSet, typeName string) []*ast.Field {
	var fields []*ast.Field
	for _, selection := range selections {
		var condition string
		var inner ast.SelectionSet
		switch selection := selection.(type) {
		case *ast.Field:
			fields = append(fields, selection)
		case *ast.InlineFragment:
			condition = selection.TypeCondition
			inner = selection.SelectionSet
		case *ast.FragmentSpread:
			condition = selection.Definition.TypeCondition
			inner = selection.Definition.SelectionSet
		}
		if typeName == "" || condition == "" || op.is(typeName, condition) {
			fields = append(fields, op.fields(inner, typeName)...)
		}
	}
	return fields
}

func (op *operation) is(typeName, wanted string) bool {
	return typeName == wanted || slices.ContainsFunc(op.schema.PossibleTypes[wanted], func(d *ast.Definition) bool { return d.Name == typeName })
}

// run returns the reply, and how that differs from the schema.
func (op *operation) run(root object) (object, error) {
	rootType := op.schema.Query
	if op.root.Operation == ast.Mutation {
		rootType = op.schema.Mutation
	}
	reply := object{"data": op.value(root, ast.NonNullNamedType(rootType.Name, nil), op.root.SelectionSet, nil)}
	if len(op.refusals) > 0 {
		reply["errors"] = op.refusals
	}
	return reply, errors.Join(op.mismatches...)
}

// value returns what is selected of a value, which it checks against its type.
func (op *operation) value(value any, want *ast.Type, selections ast.SelectionSet, path []any) any {
	if refusal, ok := value.(graphError); ok {
		refusal.Path = slices.Clone(path)
		op.refusals = append(op.refusals, refusal)
		value = nil
	}
	definition := op.schema.Types[want.Name()]
	node, isNode := value.(object)
	switch list := reflect.ValueOf(value); {
	case value == nil || isNode && node == nil:
		if !want.NonNull {
			return nil
		}
	case want.Elem != nil:
		if list.Kind() == reflect.Slice {
			items := make([]any, list.Len())
			for i := range items {
				items[i] = op.value(list.Index(i).Interface(), want.Elem, selections, append(path, i))
			}
			return items
		}
	case definition.IsLeafType():
		if isLeaf(value, definition) {
			return value
		}
	case isNode:
		typeName, named := node["__typename"].(string)
		if !named && !definition.IsAbstractType() {
			typeName = definition.Name
		}
		if op.is(typeName, definition.Name) {
			return op.selected(node, typeName, selections, path)
		}
	}
	op.mismatches = append(op.mismatches, fmt.Errorf("%v: %v is no %s", path, value, want))
	return nil
}

func (op *operation) selected(node object, typeName string, selections ast.SelectionSet, path []any) object {
	result := object{}
	for _, field := range op.fields(selections, typeName) {
		value, has := node[field.Name]
		if field.Name == "__typename" {
			value = typeName
		} else if !has {
			op.mismatches = append(op.mismatches, fmt.Errorf("the fake has no %s.%s", typeName, field.Name))
		}
		if resolve, ok := value.(resolver); ok {
			value = resolve(field.ArgumentMap(op.variables))
		}
		result[field.Alias] = op.value(value, field.Definition.Type, field.SelectionSet, append(path, field.Alias))
	}
	return result
}

func isLeaf(value any, definition *ast.Definition) bool {
	switch value := value.(type) {
	case bool:
		return definition.Name == "Boolean"
	case int:
		return definition.Name == "Int" && value <= math.MaxInt32
	case time.Time:
		return definition.Name == "DateTime"
	case string:
		return slices.Contains([]string{"String", "ID", "URI", "GitObjectID", "BigInt"}, definition.Name) || definition.EnumValues.ForName(value) != nil
	default:
		return false
	}
}

// intArg returns an integer argument or a cursor, or 0 if it is not given.
func intArg(args object, name string) int {
	if number, isFloat := args[name].(float64); isFloat {
		return int(number)
	}
	number, _ := strconv.Atoi(fmt.Sprint(args[name]))
	return number
}

// allows reports whether an argument that filters by an enum lets a value
// through. A missing argument lets all through.
func allows(args object, name, value string) bool {
	list, isList := args[name].([]any)
	return args[name] == nil || args[name] == value || isList && slices.Contains(list, any(value))
}

// connection returns the page of a list that the arguments ask for.
func connection[T any](args object, items []T, node func(T) object) object {
	start, end := min(intArg(args, "after"), len(items)), len(items)
	if first := intArg(args, "first"); first > 0 {
		end = min(end, start+first)
	} else {
		start = max(start, end-intArg(args, "last"))
	}
	return object{
		"totalCount": len(items),
		"nodes":      each(items[start:end], node),
		"pageInfo":   object{"hasNextPage": end < len(items), "hasPreviousPage": start > 0, "endCursor": strconv.Itoa(end)},
	}
}

func each[T any](items []T, render func(T) object) []object {
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i] = render(item)
	}
	return objects
}

// where returns a copy of the items that pass a test.
func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
