version: "2"
run:
  tests: true
  allow-parallel-runners: true
linters:
  default: standard
  disable:
    - govet # .ci/run has go vet itself
  enable:
    - copyloopvar
    - errorlint
    - misspell
    - nilerr
    - unconvert
    - usestdlibvars
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
