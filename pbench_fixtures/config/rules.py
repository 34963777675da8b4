"""The gate's rules from options, and which variables in the environment loosen them."""

from __future__ import annotations

from dataclasses import replace
from typing import get_args

from pbench_fixtures.config.options import BY_NAME
from pbench_fixtures.config.values import OptionValues, filled
from pbench_fixtures.core.requirements import Requirement
from pbench_fixtures.core.results import GateMode, GateRules


def gate_rules(options: OptionValues, defaults: GateRules) -> GateRules:
    rules = filled(defaults, options)
    if "require" in options:
        options["require"].each(Requirement.parse)
    if "gate" in options:
        rules = replace(rules, mode=options["gate"].choice(get_args(GateMode)))
    loosened = dict(defaults.loosened)
    for name, is_looser in _looser(rules, defaults).items():
        variable = BY_NAME[name].variable
        if name in options and options[name].place != variable:
            loosened.pop(variable, None)
        elif is_looser:
            loosened[variable] = " ".join(options[name].texts)
    return replace(rules, loosened=loosened)


def _looser(rules: GateRules, than: GateRules) -> dict[str, bool]:
    was_strict = than.mode in ("certify", "items", "same")
    return {
        "gate": rules.mode != than.mode and (rules.mode == "off" or was_strict),
        "alpha": rules.alpha < than.alpha,
        "tolerance": rules.tolerance > than.tolerance,
        "max_drift": rules.max_drift > than.max_drift,
        "max_error_rate": rules.max_error_rate > than.max_error_rate,
        "gate_by": not set(than.gate_by) <= set(rules.gate_by),
        "require": not set(than.require) <= set(rules.require),
    }
