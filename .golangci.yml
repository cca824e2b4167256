version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [depguard, errorlint, forbidigo, lll, nilerr, nolintlint, unconvert, usetesting, wastedassign]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^replica\.(Manager|NewManager)\b
          msg: saves returns a Result, and the node hands that to the Manager
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        engine:
          files: ["**/engine/**"]
          deny:
            - {pkg: savescope/ui, desc: the engine declares interfaces and is given what fills them}
            - {pkg: savescope/quictransport, desc: the engine declares interfaces and is given what fills them}
            - {pkg: savescope/watch, desc: the engine declares interfaces and is given what fills them}
            - {pkg: savescope/themes, desc: the engine knows no screen}
        replica:
          files: ["**/engine/replica/*.go", "**/engine/delta/*.go", "**/engine/tree/*.go", "!$test"]
          deny:
            - {pkg: os, desc: these packages do no I/O}
            - {pkg: net, desc: these packages do no I/O}
        parts:
          files: ["**/engine/internal/**", "**/engine/api/**", "**/engine/config/**", "**/engine/inspect/**", "!$test"]
          deny:
            - {pkg: savescope/engine$, desc: a part is given what it needs and never reaches the Node}
        saves:
          files: ["**/engine/internal/saves/*.go", "!$test"]
          deny:
            - {pkg: os, desc: saves reaches the disk through Folder and History}
            - {pkg: savescope/engine/internal/scan, desc: saves returns a Result and calls no other part}
            - {pkg: savescope/engine/internal/retention, desc: saves returns a Result and calls no other part}
            - {pkg: savescope/engine/internal/uploader, desc: saves returns a Result and calls no other part}
            - {pkg: savescope/engine/internal/peers, desc: saves returns a Result and calls no other part}
            - {pkg: savescope/engine/internal/eventlog, desc: saves returns a Result and calls no other part}
        panes:
          files: ["**/ui/internal/pane/**", "**/ui/internal/widget/**", "!$test"]
          deny:
            - {pkg: savescope/ui$, desc: a pane returns messages and never touches the root model}
        widgets:
          files: ["**/ui/internal/widget/**", "!$test"]
          deny:
            - {pkg: savescope/engine, desc: a widget knows nothing of nodes or saves}
            - {pkg: savescope/ui/control, desc: a widget knows nothing of nodes or saves}
            - {pkg: savescope/ui/internal/pane, desc: panes are made of widgets}
        leaves:
          files: ["**/watch/*.go", "**/themes/*.go", "!$test"]
          deny:
            - {pkg: savescope, desc: watch and themes import nothing of ours}
        transport:
          files: ["**/quictransport/**"]
          deny:
            - {pkg: savescope/ui, desc: a transport only fills envelope.Transport}
            - {pkg: savescope/watch, desc: a transport only fills envelope.Transport}
        product:
          files: ["$all", "!$test", "!**/internal/testkit/*.go", "!**/internal/formattest/*.go", "!**/engine/bench/*.go"]
          deny:
            - {pkg: savescope/engine/internal/testkit, desc: only tests may import it}
            - {pkg: savescope/engine/internal/memnet, desc: only tests may import it}
            - {pkg: savescope/engine/format/internal/formattest, desc: only tests may import it}
  exclusions:
    rules:
      - {linters: [forbidigo], path-except: engine/internal/saves/}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
