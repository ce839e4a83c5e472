# Every target installs what it needs: tools in HEADROOM_TOOLS, Node packages in node_modules/.
export HEADROOM_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/headroom
export PATH := $(HEADROOM_TOOLS)/bin$(subst $() ,,$(foreach tool,rust node trunk actionlint firefox powershell docker-compose,:$(HEADROOM_TOOLS)/$(tool)/bin)):$(PATH)
export PYTHONDONTWRITEBYTECODE := 1
# Without a shell, make would look for programs on the PATH that it was started with.
SHELL := /usr/bin/env bash
PYTHON_TOOLS := $(HEADROOM_TOOLS)/python/bin
WEB := --target wasm32-unknown-unknown --no-default-features --features web
ENGINES := current b9222
CUDA_CASES := oracle:cuda oracle:flags oracle:forks oracle/architectures:architectures corpus:cuda corpus/sparse:cuda \
	corpus/companions:cuda
# The scorer wants a plan for each question, and llama.cpp starts these models only with some cache types or engines.
REFUSED := Kimi-Linear-48B-A3B phi-2 Mamba-Codestral-7B
STARTABLE := target/startable-corpus

.PHONY: build site tool serve test lint test-rust test-web test-exports test-oracle bench pictures fuzz
.NOTPARALLEL:

build: site tool

site: setup-rust setup-trunk
	trunk build --release

tool: setup-rust
	cargo build --release --locked

serve: setup-rust setup-trunk
	trunk serve

test: lint test-rust test-web

lint: setup-rust setup-node setup-linters
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked $(WEB) --lib --bins --examples -- -D warnings
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	npx biome ci --error-on-warnings
	npx tsc && npx tsc --project scripts/site
	$(PYTHON_TOOLS)/ruff check scripts tests
	MYPYPATH=tests/oracle $(PYTHON_TOOLS)/mypy --strict --implicit-reexport scripts tests/oracle
	$(PYTHON_TOOLS)/shellcheck .ci/run scripts/*.sh fuzz/*.sh
	actionlint

test-rust: setup-rust
	cargo test --locked

test-web: build setup-browser setup-firefox
	npx playwright test

# The exports, given to PowerShell, systemd and Compose themselves.
test-exports: setup-rust setup-exports
	cargo test --locked --test export_readers -- --ignored

# These need the real llama-server of both engines, which the oracle installs with micromamba and a C++ compiler.
test-oracle: tool setup-model
	rm -rf $(STARTABLE) && mkdir -p $(STARTABLE)/models
	@cp $(filter-out $(REFUSED:%=tests/corpus/models/%-Q4_K_M.gguf),$(wildcard tests/corpus/models/*)) $(STARTABLE)/models
	for engine in $(ENGINES); do for run in memory:tests/oracle memory:tests/corpus plans:tests/oracle plans:$(STARTABLE); do \
		tests/oracle/score.py $${run%:*} target/release/headroom --engine $$engine --corpus $${run#*:} || exit 1; \
	done; done
	for set in $(CUDA_CASES); do \
		tests/oracle/score.py memory target/release/headroom --corpus tests/$${set%:*} --cases $${set#*:} || exit 1; \
	done
	tests/oracle/score.py memory target/release/headroom --corpus tests/corpus --corpus tests/oracle/architectures --cases large-ubatch
	for backend in metal vulkan; do tests/oracle/score.py memory target/release/headroom --cases $$backend || exit 1; done
	for run in pascal:30 ada:30 apple:20 radeon:20 strix-halo:20; do \
		tests/oracle/score.py plans target/release/headroom --gpu $${run%:*} --count $${run#*:} || exit 1; \
	done
	REAL_MODEL=$(HEADROOM_TOOLS)/model/small.gguf cargo test --locked --test engines --test router --test tuning -- --ignored --test-threads 1
	tests/oracle/score.py memory target/release/headroom --corpus tests/corpus/looped --cases cuda

bench: build setup-browser
	cargo build --locked --profile wasm --target wasm32-unknown-unknown --no-default-features --example wasm_parser
	node benches/run.mjs

pictures: site setup-browser
	node scripts/site/pictures.mjs

fuzz: setup-rust
	fuzz/run.sh 600

setup-%:
	@scripts/setup.sh $*
