# Other people's trainers, a small language model (270 MB, from Hugging Face), whole games in Chromium, and the core
# tests on the lowest supported Gymnasium and PettingZoo.
PYTHON ?= python3
INTEGRATIONS := .venv-integrations
INTEGRATION_REQUIREMENTS := tests/integrations/requirements.txt
INTEGRATION_TESTS ?= tests/integrations tests/trainers tests/envs tests/one_seat

# Most of these libraries' modules are never imported, so they are compiled on first use and not at installation.
.PHONY: test-integrations
test-integrations: $(INTEGRATIONS)/installed chromium
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(INTEGRATIONS)/bin/pytest $(INTEGRATION_TESTS)

# The tests take the first of these that is on PATH. Where there is none, the system's package is installed.
.PHONY: chromium
chromium:
	@command -v chromium || command -v chromium-browser || command -v google-chrome || { \
		command -v apt-get >/dev/null || { echo "Install Chromium or Chrome, and put it on PATH."; exit 1; }; \
		echo "Installing Chromium with apt-get."; \
		apt="$$([ "$$(id -u)" = 0 ] || echo sudo) env DEBIAN_FRONTEND=noninteractive apt-get -qq"; \
		$$apt update && $$apt install --yes --no-install-recommends chromium fonts-dejavu-core; }

$(INTEGRATIONS)/installed: $(INTEGRATION_REQUIREMENTS) pyproject.toml constraints.txt
	$(PYTHON) -m venv $(INTEGRATIONS)
	@echo "Installing RLlib, Tianshou, TorchRL, TRL and verifiers into $(INTEGRATIONS); this takes a few minutes."
	$(INTEGRATIONS)/bin/python -m pip install --quiet --upgrade pip
	$(INTEGRATIONS)/bin/python -m pip install --quiet --no-compile -c constraints.txt \
		-r $(INTEGRATION_REQUIREMENTS) --editable ".[all]"
	touch $@
