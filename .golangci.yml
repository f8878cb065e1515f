version: "2"

run:
  build-tags: [e2e, soak]

linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usetesting
  settings:
    lll:
      line-length: 125
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true
    errcheck:
      exclude-functions:
        - crypto/rand.Read
    # The import arrows of ARCHITECTURE.md. Tests may cross them.
    depguard:
      rules:
        permissions:
          files: ["**/permissions/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tenon/tenon/permissions
          deny:
            - {pkg: github.com/tenon/tenon, desc: permissions imports nothing else of ours}
        core:
          files: ["**/core/**", "!$test"]
          deny:
            - {pkg: github.com/tenon/tenon/bridge, desc: core knows no front end}
            - {pkg: github.com/tenon/tenon/protocol, desc: core knows no wire format}
            - {pkg: github.com/coder/acp-go-sdk, desc: core knows no wire format}
            - {pkg: github.com/mark3labs/mcp-go, desc: core knows no wire format}
            - {pkg: net/http, desc: core knows no wire format}
        features:
          files: ["**/core/**", "!**/core/memory/**", "!$test"]
          deny:
            - {pkg: github.com/tenon/tenon/internal/database, desc: an embedder of core links no SQLite}
            - {pkg: github.com/tenon/tenon/core/memory, desc: memory plugs in from outside}
            - {pkg: github.com/tenon/tenon/core/skills, desc: skills plug in from outside}
        # The machine is pure: it has no clock, no files and no goroutines.
        machine:
          files: ["**/core/internal/machine/**", "!$test"]
          list-mode: strict
          allow:
            - cmp
            - encoding/json
            - errors
            - fmt
            - iter
            - maps
            - reflect
            - slices
            - strings
            - github.com/tenon/tenon/core/event
            - github.com/tenon/tenon/internal/markdown
            - github.com/tenon/tenon/internal/phrase
            - github.com/tenon/tenon/permissions$
        transcript:
          files: ["**/core/transcript/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tenon/tenon/core/event
            - github.com/tenon/tenon/permissions$
          deny:
            - {pkg: github.com/tenon/tenon, desc: a transcript is made from records alone}
        driver:
          files: ["**/core/internal/driver/**", "!$test"]
          deny:
            - {pkg: github.com/tenon/tenon/core/tool, desc: the driver knows no tool and no model}
            - {pkg: github.com/tenon/tenon/core/builtin, desc: the driver knows no tool and no model}
            - {pkg: github.com/tenon/tenon/core/model, desc: the driver knows no tool and no model}
            - {pkg: github.com/tenon/tenon/core/offline, desc: the driver knows no tool and no model}
            - {pkg: github.com/tenon/tenon/core/internal/llm, desc: the driver knows no tool and no model}
            - {pkg: github.com/tenon/tenon/core/internal/effect, desc: the driver knows no tool and no model}
        tools:
          files:
            - "**/core/tool/**"
            - "**/core/builtin/**"
            - "**/protocol/**"
            - "**/internal/hooks/**"
            - "**/internal/lsp/**"
            - "**/internal/web/**"
            - "**/core/entropy/*.go"
            - "!$test"
          deny:
            - {pkg: github.com/tenon/tenon/core$, desc: this knows the interfaces of core and not the loop}
            - {pkg: github.com/tenon/tenon/bridge, desc: this knows no front end}
        providers:
          files: ["**/protocol/provider/**", "!$test"]
          deny:
            - {pkg: github.com/tenon/tenon, desc: settings know of providers and must link no client}
        front-ends:
          files: ["**/bridge/acp/**", "**/bridge/mcp/**", "**/bridge/internal/**", "!$test"]
          deny:
            - {pkg: github.com/tenon/tenon/bridge/acp, desc: front ends do not import each other}
            - {pkg: github.com/tenon/tenon/bridge/mcp, desc: front ends do not import each other}
            - {pkg: github.com/tenon/tenon/bridge/cli, desc: front ends do not import each other}
            - {pkg: github.com/tenon/tenon/bridge/internal/serve, desc: front ends do not import each other}
        settings:
          files: ["**/bridge/internal/settings/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: settings only reads}
            - {pkg: github.com/tenon/tenon/internal/child, desc: settings only reads}
            - {pkg: github.com/tenon/tenon/internal/durable, desc: settings only reads}
            - {pkg: github.com/tenon/tenon/core/tool, desc: settings only reads}
        # These are the packages of bridge that tenon-mcp links.
        mcp-server:
          files:
            - "**/cmd/mcp/**"
            - "**/bridge/mcp/**"
            - "**/bridge/internal/choices/**"
            - "**/bridge/internal/credentials/**"
            - "**/bridge/internal/environ/**"
            - "**/bridge/internal/program/**"
            - "**/bridge/internal/settings/**"
            - "**/bridge/internal/smallfile/**"
            - "**/bridge/internal/toolbox/**"
            - "**/bridge/internal/workspace/**"
            - "!$test"
          deny:
            - {pkg: github.com/tenon/tenon/core$, desc: tenon-mcp links no loop}
            - {pkg: github.com/tenon/tenon/core/skills, desc: tenon-mcp links no loop}
            - {pkg: github.com/tenon/tenon/bridge/internal/assemble, desc: tenon-mcp links no loop}
            - {pkg: github.com/tenon/tenon/bridge/internal/display, desc: tenon-mcp links no loop}
            - {pkg: github.com/tenon/tenon/bridge/internal/login, desc: tenon-mcp links no loop}
            - {pkg: github.com/tenon/tenon/bridge/internal/sessions, desc: tenon-mcp links no loop}
            - {pkg: github.com/tenon/tenon/core/memory, desc: tenon-mcp links no SQLite}
            - {pkg: github.com/tenon/tenon/internal/database, desc: tenon-mcp links no SQLite}
            - {pkg: github.com/tenon/tenon/internal/web, desc: tenon-mcp links no web tools}
        mcp-server-models:
          files:
            - "**/cmd/mcp/**"
            - "**/bridge/mcp/**"
            - "**/bridge/internal/choices/**"
            - "**/bridge/internal/credentials/**"
            - "**/bridge/internal/environ/**"
            - "**/bridge/internal/program/**"
            - "**/bridge/internal/settings/**"
            - "**/bridge/internal/smallfile/**"
            - "**/bridge/internal/toolbox/**"
            - "**/bridge/internal/workspace/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/tenon/tenon/protocol/provider
          deny:
            - {pkg: github.com/tenon/tenon/protocol, desc: tenon-mcp links no model client}
        shared:
          files:
            - "**/internal/awake/**"
            - "**/internal/bom/**"
            - "**/internal/child/**"
            - "**/internal/database/**"
            - "**/internal/defaults/**"
            - "**/internal/durable/**"
            - "**/internal/fileuri/**"
            - "**/internal/markdown/**"
            - "**/internal/mention/**"
            - "**/internal/phrase/**"
            - "**/internal/shape/**"
            - "**/internal/stamp/**"
            - "**/internal/stdio/**"
            - "**/internal/subpath/**"
            - "**/internal/version/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/tenon/tenon/internal/awake
            - github.com/tenon/tenon/internal/bom
            - github.com/tenon/tenon/internal/durable
            - github.com/tenon/tenon/permissions/fsync
          deny:
            - {pkg: github.com/tenon/tenon, desc: what every layer uses imports none of them}
        fakes:
          files: ["!$test", "!**/internal/fake/**", "!**/bench/**"]
          deny:
            - {pkg: github.com/tenon/tenon/internal/fake, desc: fakes are for tests}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [lll]} # an expected text reads best in one piece
      - {path: _test\.go, text: offBy1} # a test that slices at a missing marker panics, which fails it

formatters:
  enable: [gofumpt]
