PYTHON ?= python3
BIN := .venv/bin
# `make X ARGS="--help"` passes options to the script behind a target.
ARGS ?=

.PHONY: demo test test-encoder test-parsers quick builtin joining learning lint train folds scoreboard corrections silver keys schemes suspects consistency valid synthetic conll07 tables panels bench bench-votes

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/ready-dev: .venv/ready
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@

# The page's scripts are checked with the machine's Node.js 20 or later, or else with one from PyPI.
NPM := PATH="$(CURDIR)/$(BIN):$$PATH" npm
node_modules/ready: package-lock.json .venv/ready-dev
	@npm --version >/dev/null 2>&1 && node -e 'process.exit(+(parseInt(process.versions.node) < 20))' \
		|| $(BIN)/python -m pip install --quiet --editable '.[node]'
	$(NPM) ci --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@

# crowd-kit is a yardstick only, so it stays out of the project's own environment.
.venv-crowdkit/ready: pyproject.toml
	$(PYTHON) -m venv .venv-crowdkit
	.venv-crowdkit/bin/python -m pip install --quiet --editable '.[experiments]' crowd-kit
	@touch $@

# torch is large, so it stays out of the project's own environment too. TORCH picks its build.
TORCH ?= torch
.venv-encoder/ready: pyproject.toml
	$(PYTHON) -m venv .venv-encoder
	.venv-encoder/bin/python -m pip install --quiet '$(TORCH)' --editable '.[encoder,dev]'
	@touch $@

# spaCy's English model comes from conda-forge if micromamba is here, and else from spaCy itself.
.venv-parsers/ready: pyproject.toml
	$(PYTHON) -m venv --clear .venv-parsers
	.venv-parsers/bin/python -m pip install --quiet --editable '.[spacy,udpipe]' pytest
	if command -v micromamba >/dev/null; then \
		micromamba create -qy -p "$(CURDIR)/.venv-parsers/conda" -c conda-forge --no-deps spacy-model-en_core_web_sm \
		&& find .venv-parsers/conda -name 'en_core_web_sm*' -prune -exec cp -R {} .venv-parsers/lib/python3*/site-packages \; ; \
	else .venv-parsers/bin/python -m spacy download en_core_web_sm; fi
	@touch $@

demo: .venv/ready
	$(BIN)/depagg merge data/example/systems/*.conllu -o merged.conllu
	$(BIN)/depagg eval --gold data/example/gold.conllu merged.conllu data/example/systems/*.conllu

lint: .venv/ready-dev node_modules/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(NPM) run --silent lint

test: lint
	$(BIN)/python -m pytest -n auto --maxprocesses 4

test-encoder: .venv-encoder/ready
	DEPAGG_TEST_ENCODER=1 .venv-encoder/bin/python -m pytest tests/learning/test_encoder.py tests/learning/test_parser.py tests/learning/test_builtin.py tests/learning/test_tuning.py tests/released/test_models.py tests/test_docs.py

test-parsers: .venv-parsers/ready
	DEPAGG_TEST_PARSERS=1 .venv-parsers/bin/python -m pytest tests/parsers/test_libraries.py

quick: .venv/ready-dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -m "not slow"

# With BUILTIN=1, this measures what --builtin adds.
scoreboard: $(if $(BUILTIN),.venv-encoder/ready,.venv/ready-dev)
	$(if $(BUILTIN),.venv-encoder/bin,$(BIN))/python -m scripts.scoreboard.$(if $(BUILTIN),builtin,main) --panels "$(PANELS)" $(ARGS)

corrections silver keys: .venv/ready-dev
	$(BIN)/python -m scripts.scoreboard.$@ --panels "$(PANELS)" $(ARGS)

schemes: .venv/ready-dev
	$(BIN)/python -m scripts.scoreboard.schemes --panels "$(PANELS)" --spacy "$(SPACY)" $(ARGS)

# With PARSER=FILE, this runs `check --builtin` with that parser in place of the shipped one.
suspects: $(if $(PARSER),.venv-encoder/ready,.venv/ready-dev)
	$(if $(PARSER),.venv-encoder/bin,$(BIN))/python -m scripts.scoreboard.suspects --panels "$(PANELS)" --later "$(LATER)" $(if $(PARSER),--parser "$(PARSER)") $(ARGS)

consistency: .venv/ready-dev
	$(BIN)/python -m scripts.scoreboard.consistency --panels "$(PANELS)" $(addprefix --treebanks ,$(TREEBANKS)) $(ARGS)

valid: .venv/ready-dev
	$(BIN)/python -m scripts.scoreboard.valid --panels "$(PANELS)" --later "$(LATER)" $(ARGS)

train: .venv/ready-dev
	$(BIN)/python -m scripts.training.main --panels "$(PANELS)" $(ARGS)

folds: .venv/ready-dev
	$(BIN)/python -m scripts.training.main --panels "$(PANELS)" --folds $(ARGS)

# With ENCODER=NAME or BUILTIN=1, this also runs with that encoder or with the built-in parser.
WITH = --panels "$(PANELS)" $(if $(EXTRAS),--extras "$(EXTRAS)") $(if $(ENCODER),--encoder "$(ENCODER)")
learning: $(if $(ENCODER)$(BUILTIN),.venv-encoder/ready,.venv/ready-dev)
	$(if $(ENCODER)$(BUILTIN),.venv-encoder/bin,$(BIN))/python -m scripts.learning.main $(WITH) $(if $(BUILTIN),--builtin) $(ARGS)

builtin: .venv-encoder/ready
	.venv-encoder/bin/python -m scripts.builtin.main --ud "$(UD)" $(ARGS)

# The joining also learns from a parser that has seen none of the panels' languages.
STRANGER := results/builtin/stranger.safetensors
$(STRANGER): | .venv-encoder/ready
	$(MAKE) builtin ARGS="--leave-out cs,el,en,fa,fi,ga,he,it,ja,ko,la,nl,ru,sl,sv,tr,vi,zh --epochs 5 --output $@"

joining: $(STRANGER)
	.venv-encoder/bin/python -m scripts.builtin.joining --panels "$(PANELS)" --stranger $< $(ARGS)

synthetic: .venv/ready-dev
	$(BIN)/python -m scripts.paper.synthetic $(ARGS)

conll07: .venv/ready-dev
	$(BIN)/python -m scripts.paper.parsing --conll07 "$(CONLL07)" $(ARGS)

tables: .venv/ready-dev
	$(BIN)/python -m scripts.paper.parsing --panels "$(PANELS)" $(ARGS)

panels: .venv/ready-dev
	$(BIN)/python -m scripts.paper.unpack_archive --archive "$(ARCHIVE)" $(ARGS)

bench: $(if $(ENCODER),.venv-encoder/ready,.venv/ready)
	$(if $(ENCODER),.venv-encoder/bin,$(BIN))/python -m scripts.bench.main --panels "$(PANELS)" $(ARGS)

bench-votes: .venv-crowdkit/ready
	.venv-crowdkit/bin/python -m scripts.bench.votes $(ARGS)
