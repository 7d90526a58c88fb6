package fakegithub

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// SchemasEnv names a folder into which npm has installed @octokit/openapi and @octokit/graphql-schema.
const SchemasEnv = "HENCH_TEST_GITHUB_SCHEMAS"

// schemas are GitHub's own descriptions of its APIs.
type schemas struct {
	rest  *openapi3.T
	graph *ast.Schema
}

var loadSchemas = sync.OnceValues(func() (schemas, error) {
	dir := filepath.Join(os.Getenv(SchemasEnv), "node_modules", "@octokit")
	rest, err := loadOpenAPI(filepath.Join(dir, "openapi", "generated", "api.github.com.json"))
	if err != nil {
		return schemas{}, fmt.Errorf("load the REST description: %w", err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "graphql-schema", "schema.graphql"))
	if err != nil {
		return schemas{}, err
	}
	graph, err := gqlparser.LoadSchema(&ast.Source{Name: "schema.graphql", Input: string(text)})
	if err != nil {
		return schemas{}, fmt.Errorf("load the GraphQL schema: %w", err)
	}
	return schemas{rest, graph}, nil
})

// description is an OpenAPI document, read only as far as its operations and components.
type description struct {
	OpenAPI    string                                `json:"openapi"`
	Paths      map[string]map[string]json.RawMessage `json:"paths"`
	Components map[string]map[string]json.RawMessage `json:"components"`
}

// loadOpenAPI loads the operations that have a route, and what they refer to. All the rest would take many seconds.
func loadOpenAPI(path string) (*openapi3.T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var whole description
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}
	used := description{whole.OpenAPI, map[string]map[string]json.RawMessage{}, map[string]map[string]json.RawMessage{}}
	reference := regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)"`)
	var keep func(to map[string]map[string]json.RawMessage, group, name string, part json.RawMessage)
	keep = func(to map[string]map[string]json.RawMessage, group, name string, part json.RawMessage) {
		if to[group] == nil {
			to[group] = map[string]json.RawMessage{}
		}
		if to[group][name] != nil {
			return
		}
		to[group][name] = part
		for _, ref := range reference.FindAllSubmatch(part, -1) {
			keep(used.Components, string(ref[1]), string(ref[2]), whole.Components[string(ref[1])][string(ref[2])])
		}
	}
	for _, route := range routes() {
		method := strings.ToLower(route.method)
		operation := whole.Paths[route.path][method]
		if operation == nil {
			return nil, fmt.Errorf("GitHub has no %s %s", route.method, route.path)
		}
		keep(used.Paths, route.path, method, operation)
	}
	if data, err = json.Marshal(used); err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromData(data)
}
