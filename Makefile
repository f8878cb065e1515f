GO ?= go
GOLANGCI_LINT ?= $(shell command -v golangci-lint || echo $(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2)
BUILD = CGO_ENABLED=0 $(GO) build -trimpath -ldflags='-s -w'
FUZZTIME ?= 1m

.PHONY: run test build lint bench load soak fuzz sdkcheck live e2e dist vscode catalog

run: ## Build tenon and open the chat in this folder
	@$(BUILD) -o bin/tenon ./cmd/tenon
	@bin/tenon chat $(ARGS)

# Tests compare paths, so their folders must have no link above them, as the /var of macOS is.
test: ## Run the tests; TESTFLAGS=-race adds the race detector, which needs a C compiler
	TMPDIR="$$(cd "$${TMPDIR:-/tmp}" && pwd -P)" $(GO) test $(TESTFLAGS) ./...

build: ## Build the three programs into bin/
	$(BUILD) -o bin/tenon ./cmd/tenon
	$(BUILD) -o bin/tenon-acp ./cmd/acp
	$(BUILD) -o bin/tenon-mcp ./cmd/mcp

vscode: ## Pack the VS Code extension, with tenon for this machine inside, into bin/tenon.vsix; it needs Node
	$(BUILD) -o bin/tenon ./cmd/tenon
	bench/dist --notices >bin/LICENSE
	bridge/vscode/run package "$$($(GO) env GOOS)-$$($(GO) env GOARCH)" '$(CURDIR)/bin/tenon' '$(CURDIR)/bin/LICENSE' '$(CURDIR)/bin/tenon.vsix'

# The linter's cache holds the paths of the checkout that filled it. Shared with another checkout, it
# gives findings in that one's files, and does not see the nolint comments of this one.
lint: ## Lint all code, and check the import arrows
	GOLANGCI_LINT_CACHE='$(CURDIR)/.cache/lint' $(GOLANGCI_LINT) run ./...

bench: build ## Print the tables of bench/README.md; ARGS=-peers adds the peers, and ARGS='-peers -write' updates the page
	bench/peers/run $(ARGS)

load: build ## Kill "tenon serve" while many clients use it
	$(GO) test -run '^$$' -bench . -benchtime 1x ./bench/load

soak: ## Kill the real program 1,000 times alone and among three windows, run 10,000 turns in one process, and go past the limits
	$(GO) test -run TestKills -count=1 -timeout 1h -v ./bridge/acp -kills 1000
	$(GO) test -run TestThreeWindows -count=1 -timeout 1h ./bridge/acp -joins 1000
	$(GO) test -run TestSoak -count=1 -timeout 1h -v ./bridge/acp -turns 10000
	$(GO) test -count=1 -timeout 1h -v ./bench/limits -capped

fuzz: ## Run each fuzz target for FUZZTIME; FUZZFLAGS=-parallel=1 keeps to one core
	@grep -rE --include='*_test.go' -o '^func Fuzz[A-Za-z]+' bridge core internal permissions protocol | while read -r file name; do \
		echo "$$name in $${file%/*}"; \
		$(GO) test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $(FUZZFLAGS) "./$${file%/*}" || exit; \
	done

sdkcheck: ## Hold the model clients against the vendors' own SDKs, which are large downloads
	cd protocol/sdkcheck && $(GO) test ./...

catalog: ## Make the table of known models anew from LiteLLM's catalogue; it needs pip
	rm -rf .cache/catalog
	python3 -m pip download --quiet --no-deps --only-binary :all: --dest .cache/catalog litellm
	$(GO) run ./protocol/internal/catalog/generate .cache/catalog/litellm-*.whl >.cache/catalog/models.txt
	mv .cache/catalog/models.txt protocol/internal/catalog/models.txt

live: ## Talk to each provider whose key is set, which costs money; MODELS='ollama/qwen3 …' tries only those
	$(GO) test -run '^TestLive$$' -count=1 -timeout 1h -v ./protocol -live -models '$(MODELS)'

e2e: build vscode ## Drive tenon with a real model and other people's clients
	bench/e2e/run

dist: ## Pack the archives, MCP bundles and VS Code extensions into dist/; TARGETS='linux-amd64 …' packs only those
	bench/dist --vsix $(TARGETS)
