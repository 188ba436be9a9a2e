PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

# The tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: docs dead-code bench test test-model demo lint format schema tools package-check soundness

test: .venv/.dev tools
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

demo: .venv/.installed
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check pytest
	@$(BIN)/python scripts/demo.py

lint: .venv/.dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

schema: .venv/.installed
	$(BIN)/python -m pullproof.render.schema

docs: .venv/.installed
	$(BIN)/python scripts/write_references.py

dead-code: .venv/.installed
	$(BIN)/pullproof dead-code --strict --format text < /dev/null

# Puts outside programs into .tools, and names any that it cannot get.
tools: .venv/.dev
	$(BIN)/python scripts/fetch_test_tools.py

# The long run of generated changes against real compilers.
soundness: .venv/.dev tools
	$(BIN)/python benchmarks/soundness.py $(ARGS)

# A whole review by a small real model, served on this machine. It is not part of CI.
test-model: .venv/.installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[llm]' huggingface-hub
	$(BIN)/python scripts/local_model/run.py

# Times whole processes. For example: make bench ARGS='--repo ../some/repo --peer other-tool'
bench: .venv/.installed
	$(BIN)/python benchmarks/speed.py $(ARGS)

package-check: .venv/.dev
	$(BIN)/python scripts/check_package.py

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/.installed
