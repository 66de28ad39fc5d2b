version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, unconvert, unparam]
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^os\.Exit$', msg: only main ends the process}
        - {pattern: '^(exec\.Command(Context)?|os\.StartProcess)$', msg: only gitsync/proc starts processes}
    # A package imports only those that come after it here.
    depguard:
      rules:
        cmd-cli:
          files: ["${base-path}/cmd/cli/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd/taskboard$}]
        cmd-mcp:
          files: ["${base-path}/cmd/mcp/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd/taskboard$}, {pkg: taskboard/cmd/cli$}]
        cmd-web:
          files: ["${base-path}/cmd/web/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd/taskboard$}, {pkg: taskboard/cmd/cli$}, {pkg: taskboard/cmd/mcp$}]
        cmd-httpapi:
          files: ["${base-path}/cmd/httpapi/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd/taskboard$}, {pkg: taskboard/cmd/cli$}, {pkg: taskboard/cmd/mcp$}, {pkg: taskboard/cmd/web$}]
        # Front ends reach the board through cmd/api alone. Only what git itself runs, `hook`, goes past it.
        front-ends:
          files: ["${base-path}/cmd/cli/*.go", "${base-path}/cmd/mcp/*.go", "${base-path}/cmd/web/*.go", "${base-path}/cmd/httpapi/*.go", "!${base-path}/cmd/cli/hook.go", "!$test"]
          deny: [{pkg: taskboard/hooks}, {pkg: taskboard/scan$}, {pkg: taskboard/scan/run}, {pkg: taskboard/gitsync}, {pkg: taskboard/store$}, {pkg: taskboard/store/board}]
        cmd-api:
          files: ["${base-path}/cmd/api/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd/taskboard$}, {pkg: taskboard/cmd/cli$}, {pkg: taskboard/cmd/mcp$}, {pkg: taskboard/cmd/web$}, {pkg: taskboard/cmd/httpapi$}]
        hooks:
          files: ["${base-path}/hooks/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}]
        scan:
          files: ["${base-path}/scan/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}]
        scan-run:
          files: ["${base-path}/scan/run/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan$}]
        scan-agent:
          files: ["${base-path}/scan/agent/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan$}, {pkg: taskboard/scan/run$}]
        scan-advice:
          files: ["${base-path}/scan/advice/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan$}, {pkg: taskboard/scan/run$}, {pkg: taskboard/scan/agent$}]
        gitsync-migrate:
          files: ["${base-path}/gitsync/migrate/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}]
        gitsync-watch:
          files: ["${base-path}/gitsync/watch/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync/migrate$}]
        gitsync-repo:
          files: ["${base-path}/gitsync/repo/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync/migrate$}, {pkg: taskboard/gitsync/watch$}]
        gitsync:
          files: ["${base-path}/gitsync/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync/migrate$}, {pkg: taskboard/gitsync/watch$}, {pkg: taskboard/gitsync/repo$}]
        gitsync-arbiter:
          files: ["${base-path}/gitsync/arbiter/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync/migrate$}, {pkg: taskboard/gitsync/watch$}, {pkg: taskboard/gitsync/repo$}, {pkg: taskboard/gitsync$}]
        gitsync-git:
          files: ["${base-path}/gitsync/git/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync/migrate$}, {pkg: taskboard/gitsync/watch$}, {pkg: taskboard/gitsync/repo$}, {pkg: taskboard/gitsync$}, {pkg: taskboard/gitsync/arbiter$}]
        gitsync-proc:
          files: ["${base-path}/gitsync/proc/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync/migrate$}, {pkg: taskboard/gitsync/watch$}, {pkg: taskboard/gitsync/repo$}, {pkg: taskboard/gitsync$}, {pkg: taskboard/gitsync/arbiter$}, {pkg: taskboard/gitsync/git$}]
        store-board:
          files: ["${base-path}/store/board/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync}]
        store:
          files: ["${base-path}/store/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync}, {pkg: taskboard/store/board$}]
        store-config:
          files: ["${base-path}/store/config/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync}, {pkg: taskboard/store/board$}, {pkg: taskboard/store$}]
        store-taskfile:
          files: ["${base-path}/store/taskfile/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync}, {pkg: taskboard/store/board$}, {pkg: taskboard/store$}, {pkg: taskboard/store/config$}]
        store-secret:
          files: ["${base-path}/store/secret/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync}, {pkg: taskboard/store/board$}, {pkg: taskboard/store$}, {pkg: taskboard/store/config$}, {pkg: taskboard/store/taskfile$}]
        store-task:
          files: ["${base-path}/store/task/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync}, {pkg: taskboard/store/board$}, {pkg: taskboard/store$}, {pkg: taskboard/store/config$}, {pkg: taskboard/store/taskfile$}, {pkg: taskboard/store/secret$}]
        store-market:
          files: ["${base-path}/store/market/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync}, {pkg: taskboard/store/board$}, {pkg: taskboard/store$}, {pkg: taskboard/store/config$}, {pkg: taskboard/store/taskfile$}, {pkg: taskboard/store/secret$}, {pkg: taskboard/store/task$}]
        store-schedule:
          files: ["${base-path}/store/schedule/*.go", "!$test"]
          deny: [{pkg: taskboard/cmd}, {pkg: taskboard/hooks}, {pkg: taskboard/scan}, {pkg: taskboard/gitsync}, {pkg: taskboard/store/board$}, {pkg: taskboard/store$}, {pkg: taskboard/store/config$}, {pkg: taskboard/store/taskfile$}, {pkg: taskboard/store/secret$}, {pkg: taskboard/store/task$}, {pkg: taskboard/store/market$}]
  exclusions:
    rules:
      - {path: '_test\.go$|^cmd/taskboard/|^gitsync/proc/|^testscript/', linters: [forbidigo]}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
