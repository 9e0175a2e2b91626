# Other people's trainers, a small language model (270 MB, from Hugging Face), and the core tests on the lowest
# supported Gymnasium and PettingZoo.
PYTHON ?= python3
INTEGRATIONS := .venv-integrations
INTEGRATION_REQUIREMENTS := tests/integrations/requirements.txt
INTEGRATION_TESTS ?= tests/integrations tests/trainers tests/envs tests/one_seat

# Most of these libraries' modules are never imported, so they are compiled on first use and not at installation.
.PHONY: test-integrations
test-integrations: $(INTEGRATIONS)/installed
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(INTEGRATIONS)/bin/pytest $(INTEGRATION_TESTS)

$(INTEGRATIONS)/installed: $(INTEGRATION_REQUIREMENTS) pyproject.toml constraints.txt
	$(PYTHON) -m venv $(INTEGRATIONS)
	@echo "Installing RLlib, Tianshou, TorchRL, TRL and verifiers into $(INTEGRATIONS); this takes a few minutes."
	$(INTEGRATIONS)/bin/python -m pip install --quiet --upgrade pip
	$(INTEGRATIONS)/bin/python -m pip install --quiet --no-compile -c constraints.txt \
		-r $(INTEGRATION_REQUIREMENTS) --editable ".[all]"
	touch $@
