"""SGLang-Omni's own app, client, validators and request builders, around a tone."""

import asyncio
import json
import os
import sys
from contextlib import aclosing
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
from checkpoints import CHECKPOINTS, SPEAKERS
from stand_ins import ToneModel, absent, serve

absent(
    *("torch", "torchaudio", "sglang", "transformers", "triton", "huggingface_hub"),
    *("tokenizers", "einops"),
    "sglang_omni.platforms",
    "sglang_omni.scheduling.sglang_backend",
    "sglang_omni.models.qwen3_tts.sglang_model",
    "sglang_omni.models.qwen3_tts.reference_encoder_cuda_graph",
    "sglang_omni.models.fun_cosyvoice3.sglang_model",
    "sglang_omni.models.fun_cosyvoice3.utils",
)

from sglang_omni import cli  # noqa: E402
from sglang_omni.client import Client  # noqa: E402
from sglang_omni.proto import CompleteMessage, StreamMessage  # noqa: E402
from sglang_omni.serve.openai_api import create_app  # noqa: E402

QWEN_KINDS = {"CustomVoice": "custom_voice", "Base": "base", "VoiceDesign": "voice_design"}


def qwen_inputs(builders, payload, checkpoint):
    state = builders.build_qwen3_tts_state(payload)
    model = SimpleNamespace(tts_model_type=QWEN_KINDS[checkpoint.name.rpartition("-")[2]])
    builders.validate_qwen3_tts_model_task(model, state)
    return state


def moss_inputs(builders, payload, checkpoint):
    state = getattr(builders, f"build_{checkpoint.sglang}_state")(payload)
    message = builders.build_processor_message(SimpleNamespace(build_user_message=dict), state)
    return {"message": message, "generation": state.generation_kwargs}


def cosyvoice_inputs(builders, payload, checkpoint):
    return builders.build_cosyvoice3_state(payload)


def fish_inputs(builders, payload, checkpoint):
    """Runs the real preprocessing stage, without its tokenizer and codec."""
    stages = import_module("sglang_omni.models.fishaudio_s2_pro.stages")
    tokenizer = SimpleNamespace(
        build_prompt=lambda **prompt: {
            "input_ids": prompt,
            "vq_mask_tokens": None,
            "vq_parts": None,
        }
    )
    codec = SimpleNamespace(get_or_encode=lambda reference, desc: reference)
    with (
        mock.patch.multiple(
            stages,
            _resolve_checkpoint=str,
            load_codec=mock.DEFAULT,
            FishReferenceEncodeHook=mock.DEFAULT,
            resolve_concrete_device=mock.DEFAULT,
            torch=SimpleNamespace(
                set_num_threads=int, device=lambda _: SimpleNamespace(type="cpu")
            ),
            ReferenceEncodeService=lambda *_, **__: codec,
            store_state=lambda _, state: state,
        ),
        mock.patch(f"{stages.__package__}.tokenizer.S2ProTokenizerAdapter", return_value=tokenizer),
        mock.patch(
            "sglang_omni.scheduling.threaded_simple_scheduler.ThreadedSimpleScheduler",
            lambda preprocess, **_: preprocess,
        ),
    ):
        state = stages.create_preprocessing_executor(checkpoint.name)(payload)
    builders.validate_s2pro_top_k(state.top_k)
    return state


def higgs_inputs(builders, payload, checkpoint):
    """Runs the real preprocessing stage, without its tokenizer and codec."""
    stages = import_module("sglang_omni.models.higgs_tts.stages")
    tokenizer = SimpleNamespace(build_prompt=lambda text, **clone: [text, clone])
    with mock.patch.multiple(
        stages,
        resolve_checkpoint=str,
        HiggsTokenizerAdapter=lambda _: tokenizer,
        ThreadedSimpleScheduler=lambda preprocess, **_: preprocess,
        # A clip counts as found in the cache, under a key that differs when the clip does.
        StageOutputCache=lambda **_: SimpleNamespace(get=lambda key: (Waveform(), key)),
        get_speaker_artifact_cache=lambda: SimpleNamespace(get=lambda key: (Waveform(), key)),
    ):
        return stages.create_preprocessing_executor(checkpoint.name)(payload).data


class Waveform:
    def clone(self):
        return self


def voxtral_inputs(builders, payload, checkpoint):
    """Runs the real preprocessing stage, without its tokenizer."""
    stages = import_module("sglang_omni.models.voxtral_tts.pipeline.stages")
    tokenizer = SimpleNamespace(encode_speech_request=lambda asked: SimpleNamespace(tokens=[asked]))
    library = dict, SimpleNamespace(from_file=lambda _: tokenizer)
    with mock.patch.multiple(
        stages,
        _resolve_checkpoint=str,
        import_mistral_common_for_voxtral=lambda: library,
        SimpleScheduler=lambda preprocess: preprocess,
        store_state=lambda _, state: state,
    ):
        return stages.create_preprocessing_executor(checkpoint.name)(payload)


INPUTS = {
    "higgstts3": higgs_inputs,
    "voxtral": voxtral_inputs,
    "qwen3tts": qwen_inputs,
    "mosstts": moss_inputs,
    "cosyvoice": cosyvoice_inputs,
    "fishtts": fish_inputs,
}


class Coordinator:
    """Stands where the engine's pipeline of GPU stages would."""

    def __init__(self, model):
        self.model, self.checkpoint = model, model.checkpoint
        self.builders = import_module(
            f"sglang_omni.models.{self.checkpoint.sglang}.request_builders"
        )

    def health(self):
        return {"running": True}

    async def abort(self, request_id):
        return True

    def _speak(self, request_id, request):
        payload = SimpleNamespace(request_id=request_id, request=request, data=None)
        inputs = INPUTS[self.checkpoint.model_type](self.builders, payload, self.checkpoint)
        # The vocoder stage reads this one from the request itself.
        first_chunk = request.params.get("initial_codec_chunk_frames")
        return aclosing(self.model.speak({"model": inputs, "first_chunk": first_chunk}))

    def _audio(self, samples):
        return {
            "modality": "audio",
            "audio_waveform": samples.tobytes(),
            "audio_waveform_shape": list(samples.shape),
            "sample_rate": self.checkpoint.sample_rate,
        }

    def _ending(self, request):
        reason, tokens = self.model.ending(request.params.get("max_new_tokens") or 2048)
        usage = {"usage": {"prompt_tokens": 5, "completion_tokens": tokens}}
        gives_no_reason = self.checkpoint.model_type in ("mosstts", "higgstts3", "voxtral")
        return usage if gives_no_reason else {**usage, "finish_reason": reason}

    async def submit(self, request_id, request):
        async with self._speak(request_id, request) as chunks:
            samples = np.concatenate([chunk async for chunk in chunks], axis=-1)
        return self._audio(samples) | self._ending(request)

    async def stream(self, request_id, request):
        async with self._speak(request_id, request) as chunks:
            async for chunk in chunks:
                yield StreamMessage(request_id, "vocoder", self._audio(chunk), modality="audio")
        yield CompleteMessage(request_id, "vocoder", True, self._ending(request))


def parse_launch(pipeline_class, words):
    """Runs `sgl-omni` up to the server's start. The checkpoint's files would name the class."""
    assert words[0] == "sgl-omni"
    with (
        mock.patch(
            "sglang_omni.config.manager.resolve_config_cls_for_model_path",
            return_value=pipeline_class,
        ),
        mock.patch("sglang_omni.cli.serve.configure_dependency_loggers"),
        mock.patch("sglang_omni.cli.serve.launch_server") as launch,
    ):
        cli.app(words[1:], standalone_mode=False)
    (pipeline,), flags = launch.call_args
    return {
        "checkpoint": pipeline.model_path,
        "name": flags["model_name"] or pipeline.name,
        "address": f"http://{flags['host']}:{flags['port']}",
    }


def build_app(checkpoint, folder):
    path = folder / checkpoint.name
    path.mkdir(parents=True)
    kind = QWEN_KINDS.get(checkpoint.name.rpartition("-")[2])
    talker = {"spk_id": {name: index for index, name in enumerate(SPEAKERS)}}
    (path / "config.json").write_text(json.dumps({"tts_model_type": kind, "talker_config": talker}))
    os.environ["SPEAKER_SAMPLES_DIR"] = str(folder / "voices")
    config = import_module(f"sglang_omni.models.{checkpoint.sglang}.config")
    pipeline, model = config.EntryClass(model_path=str(path)), ToneModel(checkpoint)
    app = create_app(
        Client(Coordinator(model)),
        model_name=checkpoint.name,
        architectures=[pipeline.architecture],
        custom_voice_config=pipeline.resolve_custom_voice_config(),
        requires_uploaded_voice_for_named_voice=pipeline.requires_uploaded_voice_for_named_voice(),
        supports_uploaded_voice_references=pipeline.supports_uploaded_voice_references(),
        required_speech_reference_count=pipeline.required_speech_reference_count,
        speech_reference_text_required=pipeline.speech_reference_text_required,
        speech_reference_text_excludes_instructions=pipeline.speech_reference_text_excludes_instructions,
        additional_speech_languages=pipeline.additional_speech_languages,
        max_speech_input_chars=pipeline.max_speech_input_chars,
        supported_speech_fields=pipeline.supported_speech_fields,
    )
    model.attach(app, partial(parse_launch, config.EntryClass))
    return app


async def main(folder):
    served = {key: checkpoint for key, checkpoint in CHECKPOINTS.items() if checkpoint.sglang}
    await serve({key: build_app(checkpoint, folder / key) for key, checkpoint in served.items()})


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
