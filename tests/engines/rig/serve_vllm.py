"""vLLM-Omni's own app, speech handler and family adapters, around a tone.

Each adapter's `validate`, `build` and sampling overrides run for real. Their tokenizers and
processors are stand-ins that keep everything they are given, so a test can see what got there.
"""

import asyncio
import os
import sys
from contextlib import aclosing
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import torch
from checkpoints import CHECKPOINTS, EMBEDDING_SIZE, SPEAKERS, VOXTRAL_VOICES
from stand_ins import ToneModel, absent, describe, serve

MODELS = "vllm_omni.model_executor.models"
absent(
    "transformers.models.qwen2_vl.image_processing_qwen2_vl",
    "transformers.models.qwen2_vl.video_processing_qwen2_vl",
    f"{MODELS}.auk.auk",
    f"{MODELS}.cosyvoice3.tokenizer",
    f"{MODELS}.cosyvoice3.utils",
    f"{MODELS}.indextts2.prompt_utils",
)

from vllm.sampling_params import RequestOutputKind, SamplingParams  # noqa: E402
from vllm.utils.argparse_utils import FlexibleArgumentParser  # noqa: E402
from vllm_omni.config.config_factory import StageConfigFactory  # noqa: E402
from vllm_omni.entrypoints.cli.serve import OmniServeCommand  # noqa: E402
from vllm_omni.entrypoints.openai import api_server as api  # noqa: E402
from vllm_omni.utils.qwen3_force_align_processor import segment_words  # noqa: E402
from vllm_omni.utils.tracking_parser import TrackingArgumentParser  # noqa: E402

_SAMPLING = ("temperature", "top_p", "top_k", "seed", "max_tokens")
_DIFFUSION = ("num_inference_steps", "guidance_scale")


def token_ids(value):
    return list(repr(describe(value)).encode())


class Tokenizer:
    bos_token_id = unk_token_id = None

    def encode(self, text, **_):
        return token_ids(text)

    def convert_tokens_to_ids(self, token):
        return len(token)

    def encode_speech_request(self, request):
        return SimpleNamespace(tokens=token_ids([request.input, request.voice]))

    def __call__(self, text, **_):
        return {"input_ids": text.split()}


class MossProcessor:
    build_user_message = build_assistant_message = dict

    def __call__(self, conversations, mode):
        return {
            "input_ids": torch.tensor(token_ids([conversations, mode]))[None, :, None].repeat(
                1, 1, 2
            )
        }


def replace_tokenizers(speech, checkpoint):
    adapter = speech._adapter
    speech._tts_tokenizer = adapter._tokenizer = Tokenizer()
    if checkpoint.model_type == "qwen3tts":
        adapter._estimate_prompt_len_async = lambda _: asyncio.sleep(0, 16)
    elif checkpoint.model_type == "cosyvoice":
        utils = import_module(f"{MODELS}.cosyvoice3.utils")
        utils.extract_text_token = lambda text, *_: (None, len(text))
    elif checkpoint.model_type == "higgstts":
        adapter._higgs_audio_v2_processor = object()
        prompts = import_module(f"{MODELS}.higgs_audio_v2.higgs_audio_v2_tokenizer")
        prompts.build_plain_text_prompt = lambda _, text: text
        prompts.input_ids_to_python_list = token_ids
        prompts.build_voice_clone_prompt = lambda _, *given: dict.fromkeys(
            ("prompt_token_ids", "audio_input_ids", "audio_input_ids_mask"), token_ids(given)
        )
    elif checkpoint.model_type == "higgstts3":
        prompts = import_module(f"{MODELS}.higgs_audio_v3.higgs_audio_v3_tokenizer")
        prompts.encode_reference_audio = lambda *clip: torch.tensor([token_ids(clip)]).T
        adapter._higgs_audio_v3_adapter = SimpleNamespace(
            build_prompt=lambda *text, **clone: token_ids([text, clone]),
            prepare_prompt_for_engine=lambda ids: (ids, []),
        )
    elif checkpoint.model_type == "indextts":
        prompts = import_module(f"{MODELS}.indextts2.prompt_utils")
        prompts.estimate_indextts2_prefill_prompt_len = lambda *_, **__: 16
    elif checkpoint.model_type == "mosstts":

        async def encode_references(request, *, has_inline_ref_audio, two_speaker):
            urls = filter(None, (request.ref_audio, two_speaker and request.ref_audio_2))
            return [(await speech._resolve_ref_audio(url))[0] for url in urls], {}

        adapter._encode_moss_references = encode_references
        adapter._moss_processor_cache = MossProcessor()
        adapter._moss_realtime_components = (None, None, None)
        sys.modules[type(adapter).__module__].build_realtime_prompt = lambda _, __, *given: {
            "prompt_token_ids": token_ids(given)
        }


class EngineClient:
    """Stands where the engine's scheduler and GPU stages would."""

    errored, renderer, input_processor, vllm_config = False, None, None, None

    def __init__(self, model):
        self.model, checkpoint = model, model.checkpoint
        speakers = SPEAKERS if checkpoint.name.endswith("CustomVoice") else ()
        talker = SimpleNamespace(
            hidden_size=EMBEDDING_SIZE, spk_id={name: i for i, name in enumerate(speakers)}
        )
        hf_config = {
            "qwen3tts": {"talker_config": talker},
            "cosyvoice": {"allowed_special": "all"},
            "voxtral": {"audio_config": {"speaker_id": dict.fromkeys(VOXTRAL_VOICES, 0)}},
            "voxcpm": {
                "patch_size": 4,
                "audio_vae_config": {"sample_rate": 16000, "encoder_rates": [640]},
            },
        }.get(checkpoint.model_type, {})
        self.model_config = SimpleNamespace(
            model=checkpoint.name,
            hf_config=SimpleNamespace(**hf_config),
            max_model_len=4096,
            async_chunk=True,
            allowed_local_media_path="",
            allowed_media_domains=None,
        )
        stage = SimpleNamespace(model_stage=checkpoint.vllm, model_arch=None, worker_type="ar")
        self.stage_configs = [SimpleNamespace(engine_args=stage)]
        self.diffusion = checkpoint.vllm == "diffusion"
        self.default_sampling_params_list = [
            SimpleNamespace(extra_args=None) if self.diffusion else SamplingParams(max_tokens=4096)
        ]

    async def check_health(self):
        pass

    async def abort(self, request_id):
        pass

    async def collective_rpc(self, method):
        return [False]  # Voxtral's published weights have no encoder

    def _output(self, samples, metrics):
        audio = {"audio": samples, "sr": self.model.checkpoint.sample_rate}
        return SimpleNamespace(multimodal_output=audio, metrics=metrics, final_output_type="audio")

    async def generate(self, *, prompt, sampling_params_list, output_modalities=(), **_):
        params = sampling_params_list[0]
        # Not the cache salt or all of extra_args: those echo fields that nothing reads.
        inputs = {name: value for name, value in prompt.items() if name != "cache_salt"}
        inputs |= {
            n: getattr(params, n, None) for n in (_DIFFUSION if self.diffusion else _SAMPLING)
        }
        if self.diffusion:
            inputs["seed"] = (params.extra_args or {}).get("seed")
        elif self.model.checkpoint.model_type == "voxtral":
            inputs["cfg_alpha"] = (params.extra_args or {}).get("cfg_alpha")
        kind = getattr(params, "output_kind", None)
        streaming = kind == RequestOutputKind.DELTA
        held = []
        async with aclosing(self.model.speak(inputs)) as chunks:
            async for chunk in chunks:
                if streaming:
                    yield self._output(torch.from_numpy(chunk), {})
                else:
                    held.append(torch.from_numpy(chunk))
                if kind == RequestOutputKind.CUMULATIVE:
                    yield self._output(torch.cat(held, dim=-1), {})
        reason, tokens = self.model.ending(getattr(params, "max_tokens", None))
        metrics = {"stage_metrics": {"0": {"num_tokens_out": tokens, "finish_reason": reason}}}
        yield self._output(torch.cat(held, dim=-1) if held else torch.zeros(0), metrics)
        if "timestamps" in output_modalities:
            yield aligned(prompt["additional_information"]["text"][0])


def aligned(text):
    """The aligner stage's output: the engine's own words, evenly spread over the tone's second."""
    edges = torch.linspace(0, 1000, len(segment_words(text)) + 1).round().int()
    outputs = [SimpleNamespace(data=torch.stack([edges[:-1], edges[1:]], dim=1))]
    return SimpleNamespace(final_output_type="timestamps", outputs=outputs, metrics={})


@cache
def command_line():
    parser, command = TrackingArgumentParser(), OmniServeCommand()
    command.subparser_init(parser.add_subparsers(dest="subparser"))
    return parser, command


def parse_launch(words):
    """Parses and validates as `vllm serve --omni` does, and loads the deploy file that it names."""
    parser, command = command_line()
    arguments = parser.parse_args(words[1:])
    assert (words[0], arguments.omni) == ("vllm", True)
    command.validate(arguments)
    StageConfigFactory._load_user_deploy_config(arguments.deploy_config)
    return {
        "checkpoint": arguments.model_tag,
        "name": (arguments.served_model_name or [arguments.model_tag])[0],
        "address": f"http://{arguments.host}:{arguments.port}",
    }


def build_app(checkpoint, folder, arguments):
    os.environ["SPEAKER_SAMPLES_DIR"] = str(folder)
    model, name = ToneModel(checkpoint), checkpoint.name
    client = EngineClient(model)
    app = api.build_openai_app(arguments, ())
    for path in ("/v1/models", "/health"):  # the Omni router brings its own
        api.remove_route_from_app(app, path, {"GET"})
    app.include_router(api.router)
    api._register_omni_exception_handlers(app)
    state = app.state
    state.engine_client, state.api_server_count = client, 1
    state.log_stats = state.enable_server_load_tracking = False
    state.openai_serving_models = api.OpenAIServingModels(
        client, [api.BaseModelPath(name=name, model_path=name)]
    )
    if client.diffusion:
        speech, sockets = api.OmniOpenAIServingSpeech.for_diffusion(client, name), None
    else:
        speech = api.OmniOpenAIServingSpeech(
            client, state.openai_serving_models, request_logger=None, model_name=name
        )
        sockets = api.OmniStreamingSpeechHandler(speech_service=speech)
        replace_tokenizers(speech, checkpoint)
    state.openai_serving_speech, state.openai_streaming_speech = speech, sockets
    speech.forced_aligner_enabled = name.endswith("CustomVoice")
    model.attach(app, parse_launch)
    return app


async def main(folder):
    arguments = api.make_arg_parser(FlexibleArgumentParser()).parse_args([])
    await serve({key: build_app(c, folder / key, arguments) for key, c in CHECKPOINTS.items()})


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
