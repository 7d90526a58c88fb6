package modelserver

import (
	"encoding/json"
	"strings"
)

// anthropicRequest is the body of a call to the Messages API.
type anthropicRequest struct {
	Model    string           `json:"model"`
	Stream   bool             `json:"stream"`
	System   anthropicContent `json:"system"`
	Messages []struct {
		Role    string           `json:"role"`
		Content anthropicContent `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Name string `json:"name"`
	} `json:"tools"`
}

func (a anthropicRequest) neutral() Request {
	req := Request{Model: a.Model, Turn: 1}
	for _, tool := range a.Tools {
		req.Tools = append(req.Tools, tool.Name)
	}
	texts := []string{a.System.text()}
	for _, message := range a.Messages {
		texts = append(texts, message.Content.text())
		if message.Role == "assistant" {
			req.Turn++
			req.ToolResults = nil
		}
		for _, block := range message.Content {
			switch {
			case block.Type == "tool_result":
				req.ToolResults = append(req.ToolResults, ToolResult{Text: block.Content.text(), IsError: block.IsError})
			case req.Turn == 1 && message.Role == "user" && !strings.HasPrefix(block.Text, "<system-reminder>"):
				req.Prompt += block.Text
			}
		}
	}
	req.Text = strings.Join(texts, "\n")
	return req
}

// anthropicContent is a list of blocks, for which a string may stand.
type anthropicContent []struct {
	Type    string           `json:"type"`
	Text    string           `json:"text"`
	Content anthropicContent `json:"content"`
	IsError bool             `json:"is_error"`
}

func (c *anthropicContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(`[{"type":"text","text":` + string(data) + `}]`)
	}
	type blocks anthropicContent // without this method
	return json.Unmarshal(data, (*blocks)(c))
}

func (c anthropicContent) text() string {
	var texts []string
	for _, block := range c {
		texts = append(texts, block.Text+block.Content.text())
	}
	return strings.Join(texts, "\n")
}
