PYTHON ?= python3
PORT ?= 8000
TOX = .venv/bin/tox

.PHONY: test demo lint docs benchmark messages

test: $(TOX)
	$(TOX) run -e py

demo: $(TOX)
	PORT=$(PORT) $(TOX) run -e demo

lint docs: $(TOX)
	$(TOX) run -e $@

benchmark: $(TOX)
	$(TOX) run -e $@ -- $(ARGS)

messages: $(TOX)
	$(TOX) run -e py --notest
	.ci/messages

$(TOX):
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet tox tox-uv
