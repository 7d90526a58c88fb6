package modelserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// geminiCall is a call to Gemini's generateContent or streamGenerateContent.
type geminiCall struct {
	model, action string

	SystemInstruction geminiContent   `json:"systemInstruction"`
	Contents          []geminiContent `json:"contents"`
	Tools             []struct {
		FunctionDeclarations []struct {
			Name string `json:"name"`
		} `json:"functionDeclarations"`
	} `json:"tools"`
}

type geminiContent struct {
	Role  string `json:"role"`
	Parts []struct {
		Text             string `json:"text"`
		FunctionResponse *struct {
			Response json.RawMessage `json:"response"`
		} `json:"functionResponse"`
	} `json:"parts"`
}

func newGeminiCall(r *http.Request) call {
	model, action, _ := strings.Cut(r.PathValue("action"), ":")
	return &geminiCall{model: model, action: action}
}

func (g *geminiCall) conversation() conversation {
	c := conversation{model: g.model}
	for _, t := range g.Tools {
		for _, function := range t.FunctionDeclarations {
			c.tools = append(c.tools, function.Name)
		}
	}
	for _, p := range g.SystemInstruction.Parts {
		c.add(system, content{{Text: p.Text}})
	}
	for _, m := range g.Contents {
		for _, p := range m.Parts {
			switch {
			case p.FunctionResponse != nil:
				response := gjson.ParseBytes(p.FunctionResponse.Response)
				failure := response.Get("error")
				c.messages = append(c.messages, message{tool, cmp.Or(failure.String(), response.Get("output").String()), failure.Exists()})
			case m.Role == "model":
				c.add(assistant, content{{Text: p.Text}})
			default:
				c.add(user, content{{Text: p.Text}})
			}
		}
	}
	return c
}

func (g *geminiCall) stream(w http.ResponseWriter, number int, reply Reply) {
	var parts []string
	if reply.Text != "" {
		parts = append(parts, `{"text":`+toJSON(reply.Text)+`}`)
	}
	for _, call := range reply.ToolCalls {
		parts = append(parts, fmt.Sprintf(`{"functionCall":{"name":%s,"args":%s}}`, toJSON(call.Name), toJSON(call.Input)))
	}
	reason := map[End]string{Whole: `,"finishReason":"STOP"`, CutOff: `,"finishReason":"MAX_TOKENS"`}[reply.End]
	body := fmt.Sprintf(`{"responseId":"resp_%d","modelVersion":%s,"candidates":[{"content":{"role":"model","parts":[%s]}%s}],`+
		`"usageMetadata":{"promptTokenCount":%d,"cachedContentTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		number, toJSON(g.model), strings.Join(parts, ","), reason,
		reply.promptTokens(), reply.Usage.CacheRead, reply.Usage.Output, reply.promptTokens()+reply.Usage.Output)
	if g.action == "streamGenerateContent" {
		sendData(w, "%s", body)
	} else {
		sendJSON(w, http.StatusOK, "%s", body)
	}
}

func (g *geminiCall) fail(w http.ResponseWriter, reply Reply) {
	status, text := reply.Failure.Status, reply.Failure.Message
	switch reply.Failure.cause {
	case badKey:
		status = http.StatusBadRequest
		text = "API key not valid. Please pass a valid API key."
	case noCredit:
		status = http.StatusTooManyRequests
		text = "Your prepayment credits are depleted."
	case unknownModel:
		text = "models/" + g.model + " is not found for API version v1beta."
	case overloaded:
		status = http.StatusServiceUnavailable
		text = "The model is overloaded. Please try again later."
	case tooLong:
		text = "The input token count exceeds the maximum number of tokens allowed."
	}
	names := map[int]string{
		http.StatusBadRequest:         "INVALID_ARGUMENT",
		http.StatusUnauthorized:       "UNAUTHENTICATED",
		http.StatusForbidden:          "PERMISSION_DENIED",
		http.StatusNotFound:           "NOT_FOUND",
		http.StatusTooManyRequests:    "RESOURCE_EXHAUSTED",
		http.StatusServiceUnavailable: "UNAVAILABLE",
	}
	sendJSON(w, status, `{"error":{"code":%d,"message":%s,"status":%q}}`, status, toJSON(text), cmp.Or(names[status], "INTERNAL"))
}
