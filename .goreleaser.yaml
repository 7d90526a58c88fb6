# CONTRIBUTING.md says how to make a release.
version: 2
project_name: hench

before:
  hooks:
    - go run ./internal/gendocs .generated

builds:
  - &build
    id: hench
    binary: hench
    main: ./cmd/hench
    # One line, which .ci/release-check replaces.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s -w -X hench/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: gnhf
    binary: gnhf
    main: ./cmd/gnhf
  - <<: *build
    id: hench-fleet
    binary: hench-fleet
    main: ./cmd/hench-fleet

# hench-fleet comes apart: it is the largest program, and of no use without a Temporal server.
archives:
  - id: hench
    ids: [hench, gnhf]
    name_template: "hench_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    format_overrides: &zip
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - skills/hench/*
      - { src: ".generated/{hench,gnhf}/man1/*", dst: man/man1, strip_parent: true }
      - { src: ".generated/{hench,gnhf}/completions/*", dst: completions, strip_parent: true }
  - id: hench-fleet
    ids: [hench-fleet]
    name_template: "hench-fleet_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    format_overrides: *zip
    files:
      - LICENSE
      - { src: .generated/hench-fleet/man1/*, dst: man/man1 }
      - { src: .generated/hench-fleet/completions/*, dst: completions }

nfpms:
  - &deb
    id: hench
    package_name: hench
    ids: [hench, gnhf]
    description: |-
      Run coding agents unattended in a git repo
      hench hands out a backlog or an objective a piece at a time, runs the
      project's tests on each result, and commits what passes.
    formats: [deb]
    file_name_template: "{{ .PackageName }}_{{ .Version }}_{{ .Arch }}"
    maintainer: '{{ envOrDefault "HENCH_MAINTAINER" "The hench authors" }}'
    license: MIT
    section: devel
    dependencies: ["git (>= 1:2.38)"]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/hench/copyright }
      - { src: README.md, dst: /usr/share/doc/hench/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/hench/CHANGELOG.md }
      - { src: docs, dst: /usr/share/doc/hench/docs, type: tree }
      - { src: skills/hench/*, dst: /usr/share/hench/skills/hench/ }
      - { src: .generated/hench/man1/*, dst: /usr/share/man/man1/ }
      - { src: .generated/hench/completions/hench.bash, dst: /usr/share/bash-completion/completions/hench }
      - { src: .generated/hench/completions/_hench, dst: /usr/share/zsh/vendor-completions/ }
      - { src: .generated/hench/completions/hench.fish, dst: /usr/share/fish/vendor_completions.d/ }
      - { src: .generated/gnhf/man1/*, dst: /usr/share/man/man1/ }
      - { src: .generated/gnhf/completions/gnhf.bash, dst: /usr/share/bash-completion/completions/gnhf }
      - { src: .generated/gnhf/completions/_gnhf, dst: /usr/share/zsh/vendor-completions/ }
      - { src: .generated/gnhf/completions/gnhf.fish, dst: /usr/share/fish/vendor_completions.d/ }
  - <<: *deb
    id: hench-fleet
    package_name: hench-fleet
    ids: [hench-fleet]
    description: |-
      Spread a hench backlog over several machines
      hench-fleet runs a backlog on workers, through a Temporal server.
    dependencies: [hench]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/hench-fleet/copyright }
      - { src: .generated/hench-fleet/man1/*, dst: /usr/share/man/man1/ }
      - { src: .generated/hench-fleet/completions/hench-fleet.bash, dst: /usr/share/bash-completion/completions/hench-fleet }
      - { src: .generated/hench-fleet/completions/_hench-fleet, dst: /usr/share/zsh/vendor-completions/ }
      - { src: .generated/hench-fleet/completions/hench-fleet.fish, dst: /usr/share/fish/vendor_completions.d/ }

checksum:
  name_template: checksums.txt

# The files stay in dist/, and CHANGELOG.md is written by hand.
release:
  disable: true
changelog:
  disable: true
