package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"
)

// decide answers a request for permission by the call's Access.
func (t *turn) decide(question sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	asked := t.readTool(question.ToolCall)
	// An answer for always may be written into the user's settings, and would hold for later calls.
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
	access := t.call.Access
	switch asked.kind {
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink:
		return true
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		return !access.ReadOnly && !slices.ContainsFunc(asked.paths, func(l sdk.ToolCallLocation) bool { return !within(t.call.Dir, l.Path) })
	case sdk.ToolKindExecute:
		return access.Open || onlyRuns(cmp.Or(asked.command, asked.title), access.Commands)
	default:
		return access.Open
	}
}

// isToolOf reports whether a call is to an MCP server. The protocol does not tell, so this goes by agents' habits.
func isToolOf(server string, asked *tool, call sdk.ToolCallUpdate) bool {
	if meta, _ := json.Marshal(call.Meta); gjson.GetBytes(meta, "gemini-cli.mcp.server_name").Str == server {
		return true
	}
	titles := regexp.MustCompile(`^(mcp__|Tool: )?` + regexp.QuoteMeta(server) + `[-_/.]\w+$`)
	return cmp.Or(asked.kind, sdk.ToolKindOther) == sdk.ToolKindOther && titles.MatchString(asked.title)
}

// within goes by names alone, but for the links in dir, which the agent may have resolved.
func within(dir, path string) bool {
	if !filepath.IsAbs(path) {
		return filepath.IsLocal(path)
	}
	resolved, _ := filepath.EvalSymlinks(dir)
	return slices.ContainsFunc([]string{dir, resolved}, func(dir string) bool {
		rel, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(rel)
	})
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

// onlyRuns reports whether every command of a script, in pipelines and substitutions too, has an allowed start.
func onlyRuns(script string, allowed []string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		begins := func(start string) bool {
			words := strings.Fields(start)
			return len(words) > 0 && slices.EqualFunc(words, call.Args[:min(len(words), len(call.Args))],
				func(word string, arg *syntax.Word) bool { return word == arg.Lit() })
		}
		if !slices.ContainsFunc(allowed, begins) {
			return false
		}
	}
	return true
}
