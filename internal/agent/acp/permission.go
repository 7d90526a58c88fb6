package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"
)

// decide answers a request for permission with the guard's verdict.
// The protocol has no field for the reason of a refusal.
func (t *turn) decide(question sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	asked := t.readTool(question.ToolCall)
	// An answer of "always" is avoided, since the agent may save it in the
	// user's settings, where it would apply to later calls.
	wanted := []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce}
	switch access := t.call.Access; {
	case access.Open && !access.ReadOnly:
		wanted = []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways}
	case t.allows(asked), access.MCP != nil && isToolOf(access.MCP.Name, asked, question.ToolCall):
		wanted = []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindRejectOnce}
	case asked.kind == sdk.ToolKindExecute:
		t.reply.Denied = append(t.reply.Denied, cmp.Or(asked.command, asked.title))
	}
	for _, kind := range wanted {
		if i := slices.IndexFunc(question.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
			return sdk.NewRequestPermissionOutcomeSelected(question.Options[i].OptionId)
		}
	}
	return sdk.NewRequestPermissionOutcomeCancelled()
}

func (t *turn) allows(asked *tool) bool {
	access, policy := t.call.Access, t.call.Guard()
	switch asked.kind {
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink:
		return true
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		return !access.ReadOnly && !slices.ContainsFunc(asked.paths, func(l sdk.ToolCallLocation) bool { return policy.CheckWrite(l.Path) != nil })
	case sdk.ToolKindExecute:
		line := cmp.Or(asked.command, asked.title)
		return access.Open || line != "" && policy.Check(line, asked.dir) == nil
	default:
		return access.Open
	}
}

// isToolOf reports whether a tool call goes to the named MCP server.
// The protocol does not say, so this recognises how the known agents label such calls.
func isToolOf(server string, asked *tool, call sdk.ToolCallUpdate) bool {
	if meta, _ := json.Marshal(call.Meta); gjson.GetBytes(meta, "gemini-cli.mcp.server_name").Str == server {
		return true
	}
	titles := regexp.MustCompile(`^(mcp__|Tool: )?` + regexp.QuoteMeta(server) + `[-_/.]\w+$`)
	return cmp.Or(asked.kind, sdk.ToolKindOther) == sdk.ToolKindOther && titles.MatchString(asked.title)
}

// folderIn returns the folder in a tool's input, under the names that agents give it.
func folderIn(input json.RawMessage) string {
	fields := gjson.GetManyBytes(input, "cwd", "workdir", "dir_path")
	return cmp.Or(fields[0].Str, fields[1].Str, fields[2].Str)
}

// commandIn returns the shell command in a tool's input, which may be given as a list of arguments.
func commandIn(input json.RawMessage) string {
	command := gjson.GetBytes(input, "command")
	var args []string
	if json.Unmarshal([]byte(command.Raw), &args) != nil {
		return command.Str
	}
	if len(args) == 3 && slices.Contains([]string{"sh", "bash", "zsh"}, filepath.Base(args[0])) && (args[1] == "-c" || args[1] == "-lc") {
		return args[2]
	}
	return shellquote.Join(args...)
}
