package agent

import (
	"fmt"
	"strings"

	"hench/internal/core"
)

// Schema says which optional fields the result is asked to have.
type Schema struct {
	Conventional bool // type and scope
	Subject      bool // subject
	Stop         bool // should_fully_stop
	Task         bool // needs and unmet_criteria
	Question     bool // question
	Findings     bool // a reviewer's findings
	Proposal     bool // a planner's tasks

	// ForGnhf gives the Instruction the heading that stand-in agents which were written for gnhf look for.
	ForGnhf bool
}

// Instruction asks for the result in words, for an agent that has no other way to take a schema.
func (s Schema) Instruction() string {
	heading := "## Your final message"
	if s.ForGnhf {
		heading = "## gnhf final output contract"
	}
	return heading + "\n\n" +
		"When your work is over, make your last message one JSON object that fits the schema below. " +
		"Put no other words and no code fence around it.\n\n" + string(s.JSON()) + "\n"
}

// InPrompt returns prompt with the Instruction as its last section.
func (s Schema) InPrompt(prompt string) string {
	return strings.TrimRight(prompt, "\n") + "\n\n" + s.Instruction()
}

// JSON returns the JSON Schema of the result.
func (s Schema) JSON() []byte { return object(s.properties(), false) }

// StrictJSON returns the JSON Schema for a provider that requires every property.
// The optional properties may be null.
func (s Schema) StrictJSON() []byte { return object(s.properties(), true) }

type property struct {
	name, schema string
	optional     bool
}

const (
	stringSchema = `{"type":"string"}`
	listSchema   = `{"type":"array","items":{"type":"string"}}`
)

func (s Schema) properties() []property {
	properties := []property{
		{"success", `{"type":"boolean"}`, s.Findings}, {"summary", stringSchema, false},
		{"key_changes_made", listSchema, s.Findings || s.Proposal}, {"key_learnings", listSchema, s.Findings || s.Proposal},
	}
	if s.Conventional { // a task's subject can do without them
		properties = append(properties, property{"type", enum(core.CommitTypes()...), s.Task}, property{"scope", stringSchema, s.Task})
	}
	if s.Subject {
		properties = append(properties, property{"subject", stringSchema, true})
	}
	if s.Stop {
		properties = append(properties, property{"should_fully_stop", `{"type":"boolean"}`, false})
	}
	if s.Task {
		properties = append(properties, property{"needs", enum(core.NeedsNoChange, core.NeedsPerson), true}, property{"unmet_criteria", listSchema, true})
	}
	if s.Question {
		properties = append(properties, property{"question", stringSchema, true})
	}
	if s.Findings {
		finding := object([]property{
			{name: "title", schema: stringSchema}, {name: "location", schema: stringSchema}, {name: "scenario", schema: stringSchema},
			{name: "severity", schema: enum(severities()...)}, {name: "verdict", schema: enum(verdicts()...)},
		}, true)
		properties = append(properties, property{"findings", `{"type":"array","items":` + string(finding) + `}`, false})
	}
	if s.Proposal {
		properties = append(properties, tasksProperty())
	}
	return properties
}

func enum(values ...string) string {
	return `{"type":"string","enum":["` + strings.Join(values, `","`) + `"]}`
}

func object(properties []property, strict bool) []byte {
	var fields, required []string
	for _, p := range properties {
		if strict && p.optional {
			p.schema = `{"anyOf":[` + p.schema + `,{"type":"null"}]}`
		}
		fields = append(fields, `"`+p.name+`":`+p.schema)
		if strict || !p.optional {
			required = append(required, `"`+p.name+`"`)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","additionalProperties":false,"properties":{%s},"required":[%s]}`,
		strings.Join(fields, ","), strings.Join(required, ","))
}

// severities and verdicts list the values of a finding's fields, the most serious first.
func severities() []string { return []string{"critical", "high", "medium", "low"} }
func verdicts() []string {
	return []string{core.MustFix, "should-fix", "not-worth-fixing", "out-of-scope"}
}
