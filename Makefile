# Each target installs what it needs into .venv.
PYTHON ?= python3
# pymab, a peer in the benchmarks, has no build for Python 3.15.
PEERS_PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: book pdf lab test test-code test-site lint lock refresh seeds bench
.PHONY: assignments student-repository grade mark sandbox

book: .venv/readers
	rm -rf _build/html _build/.doctrees _build/jupyter_execute
	$(BIN)/jupyter-book build . --warningiserror --keep-going
	@echo "Open $(CURDIR)/_build/html/index.html"

pdf: book .venv/developers
	$(BIN)/python -m tools.pdf

test:
	$(MAKE) test-code
	$(MAKE) book
	$(MAKE) test-site

# The chapters go first, because short tests are easier to share out at the end.
test-code: lint sandbox
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile --no-loadscope-reorder \
		--nbval --nbval-current-env chapters tests banditlib --ignore tests/site

test-site: .venv/developers
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadgroup tests/site

lint: .venv/developers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/readers
	binder/start $(BIN)/jupyter lab chapters

# make lock [UPGRADE="numpy scipy" | UPGRADE=all]; other versions stay as they are.
# It has no prerequisite, because an outdated lock may be impossible to install.
upgrades = $(if $(filter all,$(UPGRADE)),--upgrade,$(addprefix --upgrade-package=,$(UPGRADE)))
compile = grep -hv '^-[cr] ' $1 | $(BIN)/uv pip compile - --output-file $2 $(upgrades) \
	--universal --python-version 3.14 --no-emit-package banditlib --no-annotate --quiet \
	--custom-compile-command "make lock"
lock:
	$(call compile,requirements*.txt binder/requirements.txt,constraints.txt)
	$(call compile,benchmarks/requirements.txt,benchmarks/constraints.txt)

# make refresh NOTEBOOKS=chapters/03-epsilon-greedy.ipynb; all of them by default
refresh: .venv/readers
	$(BIN)/python -m tools.refresh $(NOTEBOOKS)

# make seeds NOTEBOOKS=chapters/03-epsilon-greedy.ipynb; all of them by default
seeds: .venv/readers
	$(BIN)/python -m tools.seeds $(NOTEBOOKS)

# make bench BENCH=race; all of these by default
BENCH ?= race online offline recommender book grading
bench: $(addprefix bench-,$(BENCH))

bench-race: .venv/peers/installed
	.venv/peers/bin/python -m benchmarks.race

bench-%: .venv/lecturers sandbox
	$(BIN)/python -m benchmarks.$*

# $(call option,--flag,NAME) passes the variable NAME, if it is set, exactly as typed.
quoted = '$(subst ','\'',$(value $1))'
option = $(if $(value $2),$1=$(call quoted,$2))
DIRECTORIES = $(call option,--grades,GRADES) $(call option,--sources,SOURCES)

# make assignments [TERM_CODE=2027-spring] [SOURCES=dir] [GRADES=dir]
assignments: .venv/lecturers
	$(BIN)/python -m tools.grading release $(DIRECTORIES) $(call option,--term,TERM_CODE)

# make student-repository [TO=dir], with the variables of `make assignments`
student-repository: .venv/lecturers
	$(BIN)/python -m tools.grading repository $(DIRECTORIES) \
		$(call option,--term,TERM_CODE) $(call option,--to,TO)

# make grade SUBMISSIONS=zip-or-dir [ROSTER=csv] [COLUMN=name] [DUE="2027-02-01 17:00"]
#     [ASSIGNMENT=01-averages] [SOURCES=dir] [GRADES=dir] [SANDBOX=off]
# Only the command line can turn the sandbox off; a variable of the environment cannot.
NO_SANDBOX = $(and $(filter command,$(origin SANDBOX)),$(filter off,$(SANDBOX)),--no-sandbox)
grade: .venv/lecturers sandbox
	$(BIN)/python -m tools.grading grade $(DIRECTORIES) $(call option,--roster,ROSTER) \
		$(call option,--column,COLUMN) $(call option,--due,DUE) $(NO_SANDBOX) \
		$(call option,--assignment,ASSIGNMENT) -- $(call quoted,SUBMISSIONS)

mark: .venv/lecturers
	$(BIN)/python -m tools.grading mark $(call option,--grades,GRADES)

# On Debian, Ubuntu and WSL, unpack the distribution's bubblewrap into .venv, which needs
# no administrator. Elsewhere this does nothing, and the grader says what to install.
sandbox: .venv/lecturers
	-@command -v bwrap >/dev/null || [ -x $(BIN)/bwrap ] || \
		! command -v apt-get >/dev/null || (cd .venv && apt-get download -qq bubblewrap \
		&& dpkg --extract bubblewrap_*.deb bubblewrap && cp bubblewrap/usr/bin/bwrap bin/)

.venv/readers: requirements.txt constraints.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	-$(BIN)/python -m banditlib.offline.datasets
	touch $@

.venv/peers/installed: benchmarks/requirements.txt benchmarks/constraints.txt
	$(PEERS_PYTHON) -m venv --clear .venv/peers
	.venv/peers/bin/pip install --quiet -r $<
	touch $@

.venv/lecturers: requirements-grading.txt .venv/readers
	$(BIN)/pip install --quiet -r requirements-grading.txt
	touch $@

.venv/developers: requirements-dev.txt .venv/lecturers
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
