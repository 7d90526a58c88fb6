package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hench/internal/backlog"
)

const shownLogEntries = 50

func (s *server) addResources() {
	s.addResource("prd", "application/json", "Every item, as a tree.", func(b *backlog.Backlog) (string, error) {
		v, err := b.View()
		if err != nil {
			return "", err
		}
		return encode(struct {
			Title string     `json:"title"`
			Items []treeItem `json:"items"`
		}{s.Project, treeItems(v, v.Roots())}, nil)
	})
	s.addResource("workflow", "text/markdown", "The project's own instructions for agents.", func(b *backlog.Backlog) (string, error) {
		text, err := b.Store.Workflow()
		if text == "" { // the SDK would leave an empty text out, and clients demand one
			text = "This project has no workflow of its own."
		}
		return text, err
	})
	s.addResource("log", "application/json", "The latest entries of the execution log.", func(b *backlog.Backlog) (string, error) {
		entries, err := b.Store.ReadLog()
		return encode(append([]backlog.LogEntry{}, entries[max(0, len(entries)-shownLogEntries):]...), err)
	})
}

func (s *server) addResource(name, mimeType, description string, read func(*backlog.Backlog) (string, error)) {
	resource := &mcp.Resource{Name: name, URI: Name + "://" + name, MIMEType: mimeType, Description: description}
	s.sdk.AddResource(resource, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		text, err := s.withBacklog(Read, read)
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: resource.URI, MIMEType: mimeType, Text: text}}}, err
	})
}
