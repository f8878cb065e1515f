name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: make test TESTFLAGS='-timeout 30m'

  # The other tests take Unix's paths and programs for granted.
  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: go build -o bin/tenon.exe ./cmd/tenon
      - run: go test ./internal/child ./internal/durable ./core/internal/journal ./permissions/internal/winpath
      - run: go test -run 'Zones|BadNames|Secret' ./permissions/jail
      - run: go test -v -tags e2e ./bench/e2e/windows
        env:
          TENON_TEST_PROGRAM: ${{ github.workspace }}\bin\tenon.exe

  # This also packs the archives and bundles of a release.
  dist:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: actions/setup-node@v6
        with:
          node-version: "22"
      - run: make dist
