# Every target installs what it needs into $(VENV) first. After that only test-slow needs a network.
PYTHON ?= python3
VENV ?= .venv
# TORCH=cpu installs PyTorch's CPU build, a small part of the size of its default one on Linux.
TORCH ?=
# INSTALLER=uv is about three times as fast as pip, but does not read pip's settings, such as a mirror.
INSTALLER ?= pip
MINUTES ?= 55
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses logical --maxprocesses 8
READY := $(VENV)/.installed
# The runs behind the papers' main claims come first, and then the rest of each table.
PAPER_SWEEPS := \
	"synthetic_paper.yml --only alpha=1 --only documents=0" \
	"ag_news_paper.yml --only width=4096 --only depth=3" \
	"ablations_paper.yml --only prior=ctm --only layers=residual --only depth=3" \
	synthetic_paper.yml ablations_paper.yml ag_news_paper.yml \
	"experiments_paper.yml --only study=comparison,parts,start" \
	"experiments_paper.yml --only study=times --workers 1"

.PHONY: book test test-slow lint lab recheck paper install clean

book: $(READY)
	$(BIN)/paperlib book

test: $(READY)
	$(PYTEST) --dist worksteal -m "not slow"

test-slow: $(READY)
	$(PYTEST) --dist loadgroup -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The settings make a double click open a .py chapter as a notebook, which reads as it does in the book.
lab: $(READY)
	JUPYTER_CONFIG_PATH="$(CURDIR)/notebooks/.jupyter" $(BIN)/jupyter lab $(LAB_OPTIONS)

recheck: $(READY)
	$(BIN)/paperlib recheck --results book/results --profile cpu

# The papers' experiments at full size. It skips what has a record, and resumes.
paper: $(READY)
	end=$$(($$(date +%s) + 60 * $(MINUTES))); \
	for sweep in $(PAPER_SWEEPS); do \
		left=$$(((end - $$(date +%s) + 30) / 60)); test $$left -gt 0 || break; \
		$(BIN)/paperlib sweep notebooks/sweeps/$$sweep --results book/results --keep-outdated --minutes $$left || exit; \
	done

install: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
ifneq ($(TORCH),)
	$(BIN)/python -m pip install --constraint constraints.txt --no-deps torch --index-url https://download.pytorch.org/whl/$(TORCH)
endif
ifeq ($(INSTALLER),uv) # pip still chooses PyTorch's build
	$(BIN)/python -m pip install --constraint constraints.txt --no-deps torch uv
	$(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --editable ".[dev]"
else
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
endif
	touch $@

clean:
	rm -rf _build
