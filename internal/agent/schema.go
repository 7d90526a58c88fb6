package agent

import (
	"fmt"
	"strings"

	"hench/internal/core"
)

// Instruction asks for the result in words, for an agent that has no other way to take a schema.
// Stand-ins that were written for gnhf look for its heading.
func (s Schema) Instruction() string {
	return "## gnhf final output contract\n\n" +
		"When your work is over, make your last message one JSON object that fits the schema below. " +
		"Put no other words and no code fence around it.\n\n" + string(s.JSON()) + "\n"
}

// InPrompt returns prompt with the Instruction as its last section.
func (s Schema) InPrompt(prompt string) string {
	return strings.TrimRight(prompt, "\n") + "\n\n" + s.Instruction()
}

// JSON returns the JSON Schema of the result. Every property in it is required,
// because some providers accept no other kind of schema.
func (s Schema) JSON() []byte {
	const list = `{"type":"array","items":{"type":"string"}}`
	var names, properties []string
	add := func(name, schema string) {
		names = append(names, `"`+name+`"`)
		properties = append(properties, `"`+name+`":`+schema)
	}

	add("success", `{"type":"boolean"}`)
	add("summary", `{"type":"string"}`)
	add("key_changes_made", list)
	add("key_learnings", list)
	if s.Conventional {
		add("type", `{"type":"string","enum":["`+strings.Join(core.CommitTypes(), `","`)+`"]}`)
		add("scope", `{"type":"string"}`)
	}
	if s.Stop {
		add("should_fully_stop", `{"type":"boolean"}`)
	}
	if s.Findings {
		add("findings", `{"type":"array","items":{"type":"object","additionalProperties":false,"properties":{`+
			`"title":{"type":"string"},"location":{"type":"string"},"scenario":{"type":"string"},`+
			`"severity":{"type":"string","enum":["`+strings.Join(severities(), `","`)+`"]},`+
			`"verdict":{"type":"string","enum":["`+strings.Join(verdicts(), `","`)+`"]}},`+
			`"required":["title","location","scenario","severity","verdict"]}}`)
	}
	return fmt.Appendf(nil, `{"type":"object","additionalProperties":false,"properties":{%s},"required":[%s]}`,
		strings.Join(properties, ","), strings.Join(names, ","))
}

// The values of a finding's fields, the gravest first.
func severities() []string { return []string{"critical", "high", "medium", "low"} }
func verdicts() []string {
	return []string{core.MustFix, "should-fix", "not-worth-fixing", "out-of-scope"}
}
