package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hench/internal/mcpserver"
)

func TestTheMCPReferenceIsCurrent(t *testing.T) {
	const opening = "This is what [`hench mcp`](commands.md#hench-mcp) answers when a client lists its tools and resources. " +
		"A tool's result is one block of text that holds JSON. A refusal sets `isError`, and changes nothing. " +
		"Wherever an id is asked for, its start is enough.\n"
	session := connectToServer(t)
	page := opening + "\n## Tools\n"
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		page += fmt.Sprintf("\n### %s\n\n%s\n%s", tool.Name, escape(tool.Description), parameterTable(t, tool))
	}
	page += "\n## Resources\n\n" + header("Resource", "Type", "Holds")
	for resource, err := range session.Resources(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		page += row("`"+resource.URI+"`", "`"+resource.MIMEType+"`", escape(resource.Description))
	}
	checkPage(t, "mcp.md", "MCP tools", page)
}

// connectToServer starts a server with no backlog, which it does not need for its lists.
func connectToServer(t *testing.T) *mcp.ClientSession {
	t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = mcpserver.Serve(t.Context(), mcpserver.Options{}, serverIn, serverOut) // it ends with an error when the test does
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "gendocs"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		session.Close()
		<-served
	})
	return session
}

// parameterTable lists a tool's parameters, with the required ones first.
func parameterTable(t *testing.T, tool *mcp.Tool) string {
	t.Helper()
	var schema jsonschema.Schema
	data, err := json.Marshal(tool.InputSchema)
	if err == nil {
		err = json.Unmarshal(data, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	if len(schema.Properties) == 0 {
		return ""
	}
	var required, optional string
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		parameter := schema.Properties[name]
		if slices.Contains(schema.Required, name) {
			required += row("`"+name+"`", "Yes", valuesOf(parameter), escape(parameter.Description))
		} else {
			optional += row("`"+name+"`", "No", valuesOf(parameter), escape(parameter.Description))
		}
	}
	return "\n" + header("Parameter", "Required", "Takes", "Meaning") + required + optional
}

func valuesOf(schema *jsonschema.Schema) string {
	var words []string
	for _, word := range schema.Enum {
		if word != nil {
			words = append(words, fmt.Sprintf("`%v`", word))
		}
	}
	if schema.Items != nil {
		return "array of " + valuesOf(schema.Items)
	}
	return cmp.Or(strings.Join(words, ", "), schema.Type, strings.Join(schema.Types, " or "))
}
