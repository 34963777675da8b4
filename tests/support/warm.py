"""What a small run would spend most of its time on, done once in the process that is forked."""

import gc
import importlib

from pbench_fixtures.reports.html import templates

_LIBRARIES = "execnet httpcore2 numpy.random PIL.JpegImagePlugin PIL.PngImagePlugin pytest yaml"
_OURS = "backends.api engine.conclusion engine.reasking suites.user.loading"

for name in (*_LIBRARIES.split(), *(f"pbench_fixtures.{name}" for name in _OURS.split())):
    importlib.import_module(name)
for name in ("report", "suite", "verdict"):
    templates().get_template(f"{name}.html.j2")
# pytest collects garbage as it ends, which would visit and copy all of the above.
gc.freeze()
