package fakegithub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// object is a JSON object or a GraphQL node. A schema says what it may hold.
type object = map[string]any

// checkRequest compares a request with its operation. Unlike GitHub, it refuses
// parameters and fields that the operation does not name.
func checkRequest(spec *openapi3.T, route route, req *http.Request, body []byte) error {
	item := spec.Paths.Value(route.path)
	operation := item.GetOperation(route.method)
	input := openapi3filter.RequestValidationInput{
		Request:    req.Clone(req.Context()),
		PathParams: map[string]string{},
		Route:      &routers.Route{Spec: spec, Path: route.path, PathItem: item, Method: route.method, Operation: operation},
		Options:    &openapi3filter.Options{SkipSettingDefaults: true},
	}
	input.Request.Body = io.NopCloser(bytes.NewReader(body))
	for _, parameter := range operation.Parameters {
		if parameter.Value.In == openapi3.ParameterInPath {
			input.PathParams[parameter.Value.Name] = req.PathValue(parameter.Value.Name)
		}
	}
	if err := openapi3filter.ValidateRequest(req.Context(), &input); err != nil {
		return err
	}
	for name := range req.URL.Query() {
		if operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("there is no parameter %q", name)
		}
	}
	if len(body) == 0 {
		return nil
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil || operation.RequestBody == nil {
		return fmt.Errorf("it takes no such body as %s", body)
	}
	return complete(operation.RequestBody.Value.Content.Get("application/json").Schema.Value, value)
}

// checkReply fills in the required fields that a reply leaves out. It fails if
// the reply does not fit its operation.
func checkReply(spec *openapi3.T, route route, status int, body []byte) ([]byte, error) {
	var schema *openapi3.Schema
	response := spec.Paths.Value(route.path).GetOperation(route.method).Responses.Status(status)
	switch {
	case response != nil && response.Value.Content.Get("application/json") != nil:
		schema = response.Value.Content.Get("application/json").Schema.Value
	case status >= http.StatusBadRequest:
		// Few operations list the refusals that any of them may meet.
		schema = spec.Components.Schemas["basic-error"].Value
	case response == nil:
		return nil, fmt.Errorf("it never has status %d", status)
	default:
		return nil, nil
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return nil, err
	}
	if err := complete(schema, value); err != nil {
		return nil, err
	}
	if err := schema.VisitJSON(value, openapi3.VisitAsResponse(), openapi3.SetSchemaErrorMessageCustomizer(shortReason)); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// shortReason leaves out the schema, which may have thousands of lines.
func shortReason(err *openapi3.SchemaError) string {
	return fmt.Sprintf("%v: %s", err.JSONPointer(), err.Reason)
}

// complete adds to a value each required field that it lacks, and fails on a field that the schema does not have.
func complete(schema *openapi3.Schema, value any) error {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if schema.Items == nil {
				break
			}
			if err := complete(schema.Items.Value, item); err != nil {
				return err
			}
		}
	case object:
		properties, required := fields(schema, value)
		for name, field := range value {
			if properties[name] == nil {
				return fmt.Errorf("there is no field %q", name)
			}
			if err := complete(properties[name].Value, field); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		for _, name := range required {
			if _, has := value[name]; !has {
				value[name] = placeholder(properties[name].Value)
			}
		}
	}
	return nil
}

// fields returns the properties of an object's schema, and which of them are
// required. Among alternatives, it takes the last one that the value fits.
func fields(schema *openapi3.Schema, value object) (properties openapi3.Schemas, required []string) {
	properties = openapi3.Schemas{}
	required = slices.Clone(schema.Required)
	maps.Copy(properties, schema.Properties)
	parts := slices.Clone(schema.AllOf)
	for _, alternative := range slices.Backward(slices.Concat(schema.OneOf, schema.AnyOf)) {
		if own, _ := fields(alternative.Value, value); fits(own, value) {
			parts = append(parts, alternative)
			break
		}
	}
	for _, part := range parts {
		more, moreRequired := fields(part.Value, value)
		maps.Copy(properties, more)
		required = append(required, moreRequired...)
	}
	return properties, required
}

func fits(properties openapi3.Schemas, value object) bool {
	for name, field := range value {
		if property := properties[name]; property == nil || len(property.Value.Enum) > 0 && !slices.Contains(property.Value.Enum, field) {
			return false
		}
	}
	return true
}

// placeholder returns the simplest value that a schema allows.
func placeholder(schema *openapi3.Schema) any {
	switch {
	case schema.Nullable:
		return nil
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Type.Is("string") && schema.Format == "date-time":
		return "2000-01-01T00:00:00Z"
	case schema.Type.Is("string"):
		return ""
	case schema.Type.Is("boolean"):
		return false
	case schema.Type.Is("array"):
		return []any{}
	case schema.Type.Is("integer"), schema.Type.Is("number"):
		return 0.0
	}
	value := object{}
	_ = complete(schema, value) // An empty object has no field that could be wrong.
	return value
}
