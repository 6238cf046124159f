PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEBIAN_PACKAGES := chromium openssl postgresql python3.11-doc redis-server sqlite3-doc
DEBIAN_PACKAGES += $(if $(shell command -v npm),,nodejs npm)
export TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS :=

.PHONY: demo test test-slow test-lowest test-python lint system-packages gitea

demo: $(VENV)/.installed
	$(BIN)/scrapy crawl wdm -a rule=bbc.xml
	@head -n 12 output/bbc.json
	@printf '...\n\nThe command is $(BIN)/wiccap. To write a rule of your own, see docs/tutorial.md.\n'

test:
	@$(MAKE) --no-print-directory -j2 system-packages lint
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

# Scrapyd, Django, an install from a wheel, whole real sites and apps, and the long runs with Redis, Chromium and kills.
test-slow: gitea system-packages $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

# All tests with the lowest version of each direct dependency that pyproject.toml allows.
test-lowest: gitea system-packages $(BIN)/uv
	$(call test-in,lowest,$(BIN)/python,lowest-direct)

# All tests on another Python, as in: make test-python OTHER=python3.14
test-python: gitea system-packages $(BIN)/uv
	$(if $(OTHER),,$(error Name the Python, as in: make test-python OTHER=python3.14))
	$(call test-in,other,$(OTHER),highest)

define test-in
	$(BIN)/uv venv -q --clear --seed --python $(2) $(VENV)/$(1)
	$(BIN)/uv pip install -q --python $(VENV)/$(1) --resolution $(3) -e '.[dev]'
	$(VENV)/$(1)/bin/pytest -q -n auto --dist worksteal $(TESTS)
endef

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without them the tests that need them are skipped, except in CI, where they fail.
system-packages:
	@if command -v apt-get >/dev/null && ! dpkg -s $(DEBIAN_PACKAGES) >/dev/null 2>&1; then \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update -qq; \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(DEBIAN_PACKAGES) >/dev/null \
			|| echo "Could not install: $(DEBIAN_PACKAGES)"; \
	fi

# Debian has no Gitea, so it comes from conda-forge. With no micromamba, its tests are skipped in the same way.
gitea: | $(BIN)/pip
	@if command -v micromamba >/dev/null && ! [ -x $(VENV)/gitea/bin/gitea ]; then \
		micromamba create -q -y -p $(abspath $(VENV))/gitea -c conda-forge gitea=1.25 || echo "Could not install Gitea"; \
	fi

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install -q uv

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@
