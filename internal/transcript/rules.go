package transcript

// rule finds one kind of entry in an event. Most fields hold gjson paths.
// Where a field lists several paths, separated by spaces, the first that has a value counts.
type rule struct {
	kind Kind
	// when holds conditions on the event, all of which must be true.
	// Each is path=value, path=one,other, or a path that must exist.
	when string
	// each is the path of a list in the event.
	// If it is set, the rule applies to each element that meets the conditions in where.
	each, where string

	text   string // a message, a call's input or its output
	piece  bool   // the text goes on from the last one
	id     string // ties a call to its output, or a text to its message
	tool   string
	named  string // the tool's name, where the event has none
	failed string // conditions, of which one must hold
}

// rules describes the events of every agent.
// The agents' events differ enough that a transcript need not name its agent.
func rules() []rule {
	const (
		acp      = "params.update."
		acpKind  = acp + "sessionUpdate="
		openCode = "payload.properties.part properties.part part"
	)
	return []rule{
		// hench's own notes
		{kind: Note, when: "type=hench", text: "note"},

		// Claude Code; Cursor's messages have the same shape
		{kind: Message, when: "type=assistant", each: "message.content", where: "type=text", text: "text"},
		{kind: Call, when: "type=assistant", each: "message.content", where: "type=tool_use", id: "id", tool: "name", text: "input"},
		{kind: Output, when: "type=user", each: "message.content", where: "type=tool_result", id: "tool_use_id", text: "content", failed: "is_error=true"},
		{kind: Failure, when: "type=result is_error=true", text: "result errors subtype"},

		// Cursor, whose call is under a key such as shellToolCall
		{kind: Call, when: "type=tool_call subtype=started", id: "call_id", tool: `tool_call.@keys.#(%"*ToolCall")`, text: "tool_call.*ToolCall.args"},
		{kind: Output, when: "type=tool_call subtype=completed", each: "tool_call.*ToolCall.result", id: "call_id",
			text: "*.interleavedOutput *.stdout *.stderr *.content *.message *.reason *", failed: "failure error rejected"},

		// Codex
		{kind: Message, when: "type=item.completed item.type=agent_message", text: "item.text"},
		{kind: Call, when: "type=item.started,item.completed item.type=command_execution", id: "item.id", named: "shell", text: "item.command"},
		{kind: Call, when: "type=item.started,item.completed item.type=mcp_tool_call", id: "item.id", tool: "item.tool", text: "item.arguments"},
		{kind: Call, when: "type=item.completed item.type=file_change", each: "item.changes", named: "apply_patch", text: "path"},
		{kind: Call, when: "type=item.completed item.type=web_search", named: "web_search", text: "item.query"},
		{kind: Output, when: "type=item.completed item.type=command_execution,mcp_tool_call", id: "item.id",
			text: "item.aggregated_output item.result.content item.error.message", failed: "item.status=failed,declined"},
		{kind: Failure, when: "type=turn.failed,error", text: "error.message message"},

		// The built-in loop, and the demo's agent
		{kind: Message, when: "type=assistant,text", text: "text"},
		{kind: Call, when: "type=tool_call tool", id: "id", tool: "tool", text: "input text"},
		{kind: Output, when: "type=tool_result tool", id: "id", text: "text", failed: "isError=true"},

		// Gemini
		{kind: Message, when: "type=message role=assistant", text: "content", piece: true},
		{kind: Call, when: "type=tool_use tool_name", id: "tool_id", tool: "tool_name", text: "parameters"},
		{kind: Output, when: "type=tool_result tool_id", id: "tool_id", text: "output error.message", failed: "status=error"},
		{kind: Failure, when: "type=result status=error", text: "error.message"},

		// Copilot
		{kind: Message, when: "type=assistant.message", text: "data.content"},
		{kind: Call, when: "type=tool.execution_start", id: "data.toolCallId", tool: "data.toolName", text: "data.arguments"},
		{kind: Output, when: "type=tool.execution_complete", id: "data.toolCallId", text: "data.result.content data.error.message", failed: "data.success=false"},
		{kind: Failure, when: "type=session.error", text: "data.message properties.error.data.message payload.properties.error.data.message"}, // OpenCode's too

		// pi
		{kind: Message, when: "type=message_end message.role=assistant", each: "message.content", where: "type=text", text: "text"},
		{kind: Failure, when: "type=message_end", text: "message.errorMessage"},
		{kind: Call, when: "type=tool_execution_start", id: "toolCallId", tool: "toolName", text: "args"},
		{kind: Output, when: "type=tool_execution_end", id: "toolCallId", text: "result.content", failed: "isError=true"},

		// OpenCode, which sends a part again each time that it changes. A text is whole once it has an end, or if it has no times.
		{kind: prompt, each: "payload.properties.info properties.info", where: "role=user", id: "id"},
		{kind: Message, each: openCode, where: "type=text time.end", id: "messageID", text: "text"},
		{kind: Message, each: openCode, where: "type=text time=", id: "messageID", text: "text"},
		{kind: Call, each: openCode, where: "type=tool state.status=running,completed,error", id: "callID", tool: "tool", text: "state.input"},
		{kind: Output, each: openCode, where: "type=tool state.status=completed,error", id: "callID", text: "state.output state.error", failed: "state.status=error"},

		// Any agent that speaks ACP
		{kind: Message, when: acpKind + "agent_message_chunk", text: acp + "content.text", piece: true},
		{kind: Call, when: acpKind + "tool_call,tool_call_update", each: "params.update", id: "toolCallId", tool: "kind", text: "rawInput title"},
		{kind: Output, when: acpKind + "tool_call,tool_call_update", each: "params.update", where: "status=completed,failed", id: "toolCallId",
			text: "content.#.content.text rawOutput.output rawOutput", failed: "status=failed"},
		{kind: Failure, when: "jsonrpc", text: "error.message"},

		// Rovo Dev
		{kind: Message, when: "event_kind=text", text: "content"},
		{kind: Message, when: "event_kind=part_start part.part_kind=text", text: "part.content", piece: true},
		{kind: Message, when: "event_kind=part_delta delta.part_delta_kind=text", text: "delta.content_delta", piece: true},
		{kind: Call, when: "event_kind=on_call_tools_start", each: "parts", id: "tool_call_id", tool: "tool_name", text: "args"},
		{kind: Output, when: "event_kind=tool-return,tool_return", id: "tool_call_id", text: "content"},
		{kind: Failure, when: "event_kind=exception", text: "message title"},
	}
}
