"""Weights on disk -> a model on its device."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto

from pbench_fixtures.backends.local import files, tensors
from pbench_fixtures.backends.local.devices import Placement
from pbench_fixtures.backends.local.model import Model
from pbench_fixtures.backends.local.prompts import Prompter
from pbench_fixtures.backends.local.shutdown import stop_if_exiting
from pbench_fixtures.backends.local.weights import Weights
from pbench_fixtures.core.errors import FatalError
from pbench_fixtures.core.text import one_line

# The first that knows the architecture loads it. Many vision models are also listed as causal
# language models, which would load them without their eyes.
_LOADERS = {
    "AutoModelForImageTextToText": modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES,
    "AutoModelForMultimodalLM": modeling_auto.MODEL_FOR_MULTIMODAL_LM_MAPPING_NAMES,
    "AutoModelForCausalLM": modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
}
_SHARE_FOR_WEIGHTS = 0.8


def load_prompter(weights: Weights) -> Prompter:
    """The model's processor and chat template, without its tensors."""
    if "TRANSFORMERS_VERBOSITY" not in os.environ:
        transformers.logging.set_verbosity(logging.CRITICAL)
        transformers.logging.disable_progress_bar()
    base, options = weights.base or weights, weights.options
    base_folder = base.locate()
    # Its errors say more about an unknown kind of model than the processor's would.
    _loader(base, base_folder)
    processor = _processor(weights, weights.locate(), base_folder)
    return Prompter(processor, options.processor, options.role)


def load(weights: Weights, placement: Placement) -> Model:
    torch.set_num_threads(placement.threads(torch.get_num_threads()))

    base, options = weights.base or weights, weights.options
    folder, base_folder = weights.locate(), base.locate()
    loader = _loader(base, base_folder)
    prompter = load_prompter(weights)
    on_cpu = placement.devices == ("cpu",)
    tensors.check_no_newer_weights(base.name, base_folder)
    with _without_adapter(base_folder) as source:
        network, report = loader.from_pretrained(
            source,
            # Half precision is slow on most CPUs, and its answers vary with the batch.
            dtype="float32" if options.dtype == "auto" and on_cpu else options.dtype,
            trust_remote_code=options.trust_remote_code,
            output_loading_info=True,
            # They are refused below, by name.
            ignore_mismatched_sizes=True,
            **_device_arguments(placement),
        )
    tensors.check_model(base.name, report)
    if weights.is_adapter:
        _add_adapter(network, weights, folder)
    weights.check_unchanged()
    for module in network.modules():
        if isinstance(module, torch.nn.ModuleList):
            for layer in module.children():
                layer.register_forward_pre_hook(stop_if_exiting)
    return Model(network, prompter)


@contextmanager
def _without_adapter(folder: Path) -> Iterator[Path]:
    """Given both, transformers loads the adapter too, and reports only the adapter's tensors."""
    if not files.has(folder, [files.ADAPTER_CONFIG]):
        yield folder
        return
    with tempfile.TemporaryDirectory() as links:
        for path in folder.iterdir():
            if path.name != files.ADAPTER_CONFIG:
                Path(links, path.name).symlink_to(path)
        yield Path(links)


def _add_adapter(network: Any, weights: Weights, folder: Path) -> None:
    """In place. Through PEFT, because transformers' own `load_adapter` drops part of a DoRA."""
    import peft

    config = peft.PeftConfig.from_pretrained(str(folder))
    if config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None):
        raise FatalError(
            f'Adapter "{weights.name}" is a learnt prompt or an activated LoRA, which takes '
            "effect only in PEFT's own generate. Call it from a Python backend: "
            "--backend=module:factory."
        )
    if weights.base:
        tensors.check_no_newer_weights(weights.name, folder)
        if files.has(folder, [files.GENERATION_CONFIG]):
            network.generation_config = network.generation_config.from_pretrained(folder)
    config.inference_mode = True
    try:
        report = peft.PeftModel(network, config).load_adapter(
            str(folder), "default", torch_device="cpu", strict_adapter_check="ignore"
        )
        fault = tensors.fault(report._asdict(), files.ADAPTER_CONFIG)
    except (KeyError, RuntimeError, ValueError) as error:
        fault = f"could not be loaded ({type(error).__name__}: {one_line(str(error), 300)})"
    if fault:
        raise FatalError(
            f'Adapter "{weights.name}" {fault}. Check that it was trained on this base model. If '
            "it was, merge the two with PEFT's merge_and_unload, and give "
            f"{weights.options.role.model_flag} the result."
        )


def _processor(weights: Weights, folder: Path, base_folder: Path) -> Any:
    """An adapter's own processor or tokenizer, if it was saved with one, wins over its base's."""
    trust: dict[str, Any] = {"trust_remote_code": weights.options.trust_remote_code}
    has_tokenizer = files.has(folder, files.VOCABULARIES)
    has_processor = files.has(folder, files.PROCESSOR_CONFIGS)
    source = folder if has_tokenizer and has_processor else base_folder
    if not weights.options.trust_remote_code:
        _check_has_processor(weights.name, source, base_folder)
    processor = transformers.AutoProcessor.from_pretrained(source, **trust)
    if source == folder:
        return processor
    if has_processor:
        processor.image_processor = transformers.AutoImageProcessor.from_pretrained(folder, **trust)
    if not has_tokenizer:
        return processor
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **trust)
    if not hasattr(processor, "tokenizer"):
        return tokenizer
    if tokenizer.chat_template not in (None, processor.tokenizer.chat_template):
        processor.chat_template = None
    processor.tokenizer = tokenizer
    return processor


def _check_has_processor(name: str, folder: Path, base_folder: Path) -> None:
    """Without these files transformers makes up an empty tokenizer, or a model without eyes."""
    sees = "vision_config" in files.settings(base_folder / files.CONFIG)
    if not files.has(folder, files.VOCABULARIES):
        lacks = "tokenizer files, such as tokenizer.json,"
    elif sees and not files.has(folder, files.PROCESSOR_CONFIGS):
        lacks = " or ".join(files.PROCESSOR_CONFIGS)
    else:
        return
    raise FatalError(
        f'Model "{name}" has no {lacks} in {folder}. Save its processor (for a text-only model, '
        "its tokenizer) into that folder: processor.save_pretrained(folder)."
    )


def _loader(weights: Weights, folder: Path) -> Any:
    config = files.settings(folder / files.CONFIG)
    kind, own_code = config.get("model_type"), config.get("auto_map", {})
    for name, kinds in _LOADERS.items():
        if kind in kinds or (name in own_code and weights.options.trust_remote_code):
            return getattr(transformers, name)
    if own_code.keys() & _LOADERS.keys():
        raise FatalError(
            f'Model "{weights.name}" needs to run Python code that comes with it. If you trust '
            f"that code, add {weights.options.role.option_flag} trust_remote_code=true."
        )
    if any(name.startswith("AutoModel") for name in own_code):
        raise FatalError(
            f'Model "{weights.name}" comes with Python code that has no standard way to generate '
            "text. Use a version of it that was converted for transformers, serve it and use "
            "--backend=api, or call it from a Python backend: --backend=module:factory."
        )
    raise FatalError(
        f'Model "{weights.name}" is of type "{one_line(str(kind))}", which transformers '
        f"{transformers.__version__} does not know as an image-text-to-text or causal language "
        "model. Choose another model, or upgrade transformers."
    )


def _device_arguments(placement: Placement) -> dict[str, Any]:
    if len(placement.devices) == 1:
        return {"device_map": placement.devices[0]}
    indexes = [torch.device(device).index for device in placement.devices]
    room = {i: int(torch.cuda.mem_get_info(i)[0] * _SHARE_FOR_WEIGHTS) for i in indexes}
    return {"device_map": "sequential", "max_memory": room}
