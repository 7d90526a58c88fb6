version: "2"

run:
  tests: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam

  exclusions:
    rules:
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|fmt\.Fprint.*)` is not checked'

  settings:
    exhaustive:
      default-signifies-exhaustive: true

    nolintlint:
      require-explanation: true
      require-specific: true

    # An error for the user is a cause, a line break and a whole sentence on the way forward.
    # So ST1005 is off here, and error-strings is not among revive's rules.
    staticcheck:
      checks: [all, -ST1005]

    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration

    # Each rule lists all that its packages may import of hench. docs/architecture.md gives the reasons.
    depguard:
      rules:
        processes:
          list-mode: lax
          files: ["**/cmd/**", "**/internal/**", "!$test", "!**/internal/proc/**", "!**/internal/agenttest/**", "!**/internal/scripttest/**", "!**/internal/devserver/**"]
          deny:
            - pkg: os/exec
              desc: only proc starts processes
        test-support:
          list-mode: lax
          files: ["**/cmd/**", "**/internal/**", "!$test", "!**/internal/agenttest/**"]
          deny:
            - pkg: hench/internal/agenttest
              desc: it is for tests
            - pkg: hench/internal/modelserver
              desc: it is for tests
            - pkg: hench/internal/scripttest
              desc: it is for tests
            - pkg: hench/internal/devserver
              desc: it is for tests
        temporal:
          list-mode: lax
          files: ["**/cmd/**", "**/internal/**", "!$test", "!**/cmd/hench-fleet/**", "!**/internal/fleet/temporal/**", "!**/internal/devserver/**"]
          deny:
            - pkg: go.temporal.io
              desc: only hench-fleet links Temporal
            - pkg: hench/internal/fleet/temporal
              desc: only hench-fleet links Temporal
        base:
          list-mode: lax
          files: ["**/internal/core/**", "**/internal/proc/**", "**/internal/atomicfile/**", "**/internal/shell/**", "!$test"]
          deny: &upward
            - pkg: hench/
              desc: imports point down the list in docs/architecture.md
        settings:
          list-mode: lax
          files: ["**/internal/settings/**", "!$test"]
          allow:
            - hench/internal/core
            - hench/internal/atomicfile
          deny: *upward
        over-core:
          list-mode: lax
          files: ["**/internal/brief/**", "**/internal/journal/**", "**/internal/modelserver/**", "!$test"]
          allow:
            - hench/internal/atomicfile
            - hench/internal/core
          deny: *upward
        over-proc:
          list-mode: lax
          files: ["**/internal/gate/**", "**/internal/git/**", "**/internal/sandbox/**", "!$test"]
          allow:
            - hench/internal/atomicfile
            - hench/internal/proc
            - hench/internal/shell
          deny: *upward
        agent:
          list-mode: lax
          files: ["**/internal/agent/**", "!$test"]
          allow:
            - hench/internal/agent
            - hench/internal/tools
            - hench/internal/atomicfile
            - hench/internal/core
            - hench/internal/proc
          deny: *upward
        tools:
          list-mode: lax
          files: ["**/internal/tools/**", "!$test"]
          allow:
            - hench/internal/atomicfile
            - hench/internal/git
            - hench/internal/proc
          deny: *upward
        workspace:
          list-mode: lax
          files: ["**/internal/workspace/**", "!$test"]
          allow:
            - hench/internal/atomicfile
            - hench/internal/core
            - hench/internal/git
            - hench/internal/secret
          deny: *upward
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          allow:
            - hench/internal/agent$
            - hench/internal/atomicfile
            - hench/internal/brief
            - hench/internal/core
            - hench/internal/gate
            - hench/internal/git
            - hench/internal/journal
            - hench/internal/proc
            - hench/internal/sandbox
            - hench/internal/workspace
            - hench/internal/shell
          deny: *upward
        goal:
          list-mode: lax
          files: ["**/internal/goal/**", "!$test"]
          allow:
            - hench/internal/agent$
            - hench/internal/atomicfile
            - hench/internal/brief
            - hench/internal/core
            - hench/internal/engine
            - hench/internal/git
            - hench/internal/journal
            - hench/internal/settings
            - hench/internal/shell
          deny: *upward
        backlog:
          list-mode: lax
          files: ["**/internal/backlog/**", "!$test"]
          allow:
            - hench/internal/agent$
            - hench/internal/atomicfile
            - hench/internal/backlog$
            - hench/internal/brief
            - hench/internal/core
            - hench/internal/engine
            - hench/internal/git
            - hench/internal/proc
            - hench/internal/shell
          deny: *upward
        fleet:
          list-mode: lax
          files: ["**/internal/fleet/**", "!$test"]
          allow:
            - hench/internal/atomicfile
            - hench/internal/backlog$
            - hench/internal/core
            - hench/internal/engine
            - hench/internal/fleet$
            - hench/internal/git
            - hench/internal/journal
            - hench/internal/proc
            - hench/internal/workspace
          deny: *upward
        demo:
          list-mode: lax
          files: ["**/internal/demo/**", "!$test"]
          allow:
            - hench/internal/agent$
            - hench/internal/agent/scripted
            - hench/internal/core
          deny: *upward
        notify:
          list-mode: lax
          files: ["**/internal/notify/**", "!$test"]
          allow:
            - hench/internal/core
            - hench/internal/journal
            - hench/internal/proc
            - hench/internal/ui$
          deny: *upward
        control:
          list-mode: lax
          files: ["**/internal/control/**", "!$test"]
          allow:
            - hench/internal/atomicfile
            - hench/internal/journal
            - hench/internal/proc
          deny: *upward
        ui:
          list-mode: lax
          files: ["**/internal/ui/**", "!$test"]
          allow:
            - hench/internal/core
            - hench/internal/journal
            - hench/internal/ui$
            - hench/internal/shell
          deny: *upward
        mcpserver:
          list-mode: lax
          files: ["**/internal/mcpserver/**", "!$test"]
          allow:
            - hench/internal/backlog$
            - hench/internal/core
            - hench/internal/settings
          deny: *upward
        rank:
          list-mode: lax
          files: ["**/internal/rank/**", "!$test"]
          allow:
            - hench/internal/atomicfile
            - hench/internal/git
            - hench/internal/secret
          deny: *upward
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          allow:
            - hench/internal/core
            - hench/internal/git
            - hench/internal/journal
            - hench/internal/proc
            - hench/internal/ui$
            - hench/internal/shell
          deny: *upward
