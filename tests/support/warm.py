"""What a small run would spend most of its time on, done once in the process that is forked."""

import gc
import importlib

import numpy as np
from _pytest.config import default_plugins
from PIL import Image

from pbench_fixtures.reports.html import templates

# Never `huggingface_hub` or `datasets`: they read HF_ENDPOINT on import, and tests set it later.
_LIBRARIES = """
    execnet httpcore2 numpy.random openai pdb pytest unittest xdist.dsession
    xdist.remote yaml
"""
_OURS = """
    backends.api engine.conclusion engine.reasking reports.terminal suites.described
    suites.user.loading
"""

for name in (
    *_LIBRARIES.split(),
    *(f"_pytest.{name}" for name in default_plugins),
    *(f"pbench_fixtures.{name}" for name in _OURS.split()),
):
    importlib.import_module(name)
# Without this mark, pytest warns of a plugin that was imported before it started.
for name in ("syrupy", "xdist", "xdist.plugin"):
    importlib.import_module(name).__doc__ = "PYTEST_DONT_REWRITE"
for name in ("report", "suite", "verdict"):
    templates().get_template(f"{name}.html.j2")
Image.init()
np.quantile([0.0], 0.5)
# pytest collects garbage as it ends, which would visit and copy all of the above.
gc.freeze()
gc.set_threshold(100_000)
