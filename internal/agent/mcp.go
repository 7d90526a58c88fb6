package agent

import (
	"encoding/json"
	"slices"
	"strings"
)

// MCPServer is a program that serves tools on its standard streams.
type MCPServer struct {
	Name    string            `json:"-"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// MCP returns Access.MCP as the agent is to start it, or nil.
// The server gets the request's folder as its last argument.
// It also gets the request's HENCH_ variables, since not every agent passes on its environment.
func (r Request) MCP() *MCPServer {
	if r.Access.MCP == nil {
		return nil
	}
	server := *r.Access.MCP
	server.Args = append(slices.Clip(server.Args), r.Dir)
	server.Env = map[string]string{}
	for _, variable := range r.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HENCH_") {
			server.Env[name] = value
		}
	}
	return &server
}

// refusesMCP reports whether a call failed because of an MCP server, before any work.
// An organisation may forbid further servers, and Codex cannot merge hench's server with a remote one of the same name.
func refusesMCP(reply Reply, err error) bool {
	return err != nil && reply.Usage.Tokens.Total() == 0 && reply.Session == "" &&
		(strings.Contains(err.Error(), "MCP server") || strings.Contains(err.Error(), "mcp_servers."))
}

// MCPConfig returns the JSON that most agents take as an MCP configuration, with one server.
func MCPConfig[Entry any](name string, entry Entry) string {
	config, _ := json.Marshal(map[string]map[string]Entry{"mcpServers": {name: entry}})
	return string(config)
}
