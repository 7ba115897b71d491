# `make run` and `make test` install what they lack, and need only Go and make.

LINT_VERSION := v2.16.0
LINT := bin/golangci-lint-$(LINT_VERSION)
INSTALL := scripts/install.sh
GO_ON := echo "Going on without it: bench runs a server that is missing in Docker, or stops." >&2
ZOOKEEPER := zookeeper libslf4j-java
SERVERS := $(ZOOKEEPER) redis-server postgresql mariadb-server etcd-server nats-server curl
LIBRARIES := libcurator-recipes-java default-jdk-headless python3-kazoo python3-redis
PYTHON := driver/bundled/python examples/drivers examples/backends/memcached
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# An older Go fetches the version that go.mod names.
export GOTOOLCHAIN := auto

.PHONY: build run compare test lint images servers zoo zoo-run faults bench dist go

build: go
	go build -o bin/bench ./cmd/bench

run: build
	@$(INSTALL) $(ZOOKEEPER) || $(GO_ON)
	bin/bench run examples/herd.yaml

compare: build
	@$(INSTALL) $(SERVERS) || $(GO_ON)
	bin/bench run examples/families.yaml

test: lint servers images
	@$(INSTALL) gcc libc6-dev chromium pgbouncer liblogback-java memcached docker-compose
	scripts/with-docker.sh go test -race -count=1 -timeout 15m ./...
	go test -count=1 ./results/compare ./results/trend

lint: go $(LINT)
	@$(INSTALL) pyflakes3 mypy python3-kazoo python3-redis
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "Run gofmt on: $$unformatted"; exit 1; }
	go vet ./...
	$(LINT) run
	/usr/bin/python3 -m pyflakes $(PYTHON)
	for dir in $(PYTHON); do /usr/bin/python3 -m mypy --strict $$dir || exit; done

images: build
	scripts/with-docker.sh sh -c 'scripts/base-image.sh && bin/bench doctor --build-images'

servers:
	@$(INSTALL) $(SERVERS) $(LIBRARIES)

zoo: build servers
	go run ./tools/survey verify $(SURVEY)

zoo-run: build servers
	go run ./tools/survey scripts $(SCRIPTS)
	go run ./tools/survey zoo $(SURVEY)

faults: build servers
	go run ./tools/survey $@ $(SURVEY)

bench: go servers
	go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 1h ./benchmarks

dist: go
	scripts/dist.sh $(PLATFORMS)

go:
	@command -v go >/dev/null || $(INSTALL) golang-go ca-certificates
	@go list -m >/dev/null || { echo "Install Go 1.21 or later, which fetches the version that it needs." >&2; exit 1; }

$(LINT): | go
	@echo "Building golangci-lint $(LINT_VERSION)" >&2
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@
