package fleet

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"hench/internal/core"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fill gives every field a value that is not zero.
func fill(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(2e9, 5).UTC()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString("text")
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

func TestWireLosesNothing(t *testing.T) {
	for _, kind := range append(slices.Collect(maps.Values(messageKinds())), nil) {
		sent := []core.Message{kind}
		if kind != nil {
			full := reflect.New(reflect.TypeOf(kind)).Elem()
			fill(full)
			message, _ := reflect.TypeAssert[core.Message](full)
			sent = append(sent, message)
		}
		for _, message := range sent {
			if got, err := clone(Wire{message}); err != nil || !reflect.DeepEqual(got.Message, message) {
				t.Errorf("%#v came back as %#v, %v", message, got.Message, err)
			}
		}
	}
}

func TestWireKnowsEveryMessageOfTheCore(t *testing.T) {
	// The workflow acts on the first itself, and a fleet neither measures, pushes nor batches.
	known := []string{"Cancel", "Measure", "Measured", "Push", "Pushed", "GateIsSlow"}
	for _, kind := range messageKinds() {
		if kind := reflect.TypeOf(kind); kind != reflect.TypeFor[RenewClaims]() {
			known = append(known, kind.Name())
		}
	}
	file, err := parser.ParseFile(token.NewFileSet(), "../core/messages.go", nil, 0)
	must(t, err)
	var declared []string
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.TypeSpec); ok {
			if body, ok := spec.Type.(*ast.StructType); ok && len(body.Fields.List[0].Names) == 0 { // it embeds Of
				declared = append(declared, spec.Name.Name)
			}
		}
	}
	slices.Sort(known)
	if slices.Sort(declared); !slices.Equal(known, declared) {
		t.Errorf("the core has\n%v, and a fleet knows\n%v", declared, known)
	}
}

func TestWireRefusesAnotherVersionsMessage(t *testing.T) {
	var wire Wire
	if err := json.Unmarshal([]byte(`{"Teleport":{}}`), &wire); err == nil {
		t.Errorf("got %#v", wire.Message)
	}
}
