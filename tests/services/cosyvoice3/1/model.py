"""A model with CosyVoice3's tensors and silent faults, whose speech a test can predict.

Each letter is two tokens of a constant level: the peak of the speaker's clip.
"""

import json
import os
import time

import numpy as np
import triton_python_backend_utils as triton

TOKEN, MOST_TOKENS, MARKER = 960, 750, "<|endofprompt|>"


def note(**facts):
    with open(os.environ["MODEL_LOG"], "a") as log:  # noqa: PTH123
        print(json.dumps(facts), file=log)


def response(level, tokens):
    waveform = np.full((1, tokens * TOKEN), level, np.float32)
    return triton.InferenceResponse([triton.Tensor("waveform", waveform)])


class TritonPythonModel:
    def initialize(self, arguments):
        config = json.loads(arguments["model_config"])
        self.decoupled = triton.using_decoupled_model_transaction_policy(config)
        self.speakers = {}

    def execute(self, requests):
        responses = [self.speak(request) for request in requests]
        return None if self.decoupled else responses

    def speak(self, request):
        wav, length, transcript, text = (
            triton.get_input_tensor_by_name(request, name).as_numpy()[0]
            for name in ("reference_wav", "reference_wav_len", "reference_text", "target_text")
        )
        transcript, text = transcript[0].decode(), text[0].decode()
        parameters = json.loads(request.parameters())
        note(text=text, transcript=transcript, samples=int(length[0]), parameters=parameters)
        key = (
            transcript
            if MARKER in transcript
            else f"You are a helpful assistant.{MARKER}{transcript}"
        )
        level = self.speakers.setdefault(key, wav[: length[0]].max())
        left = min(sum(map(str.isalpha, text)) * (8 if "drawl" in text else 2), MOST_TOKENS)
        if not self.decoupled:
            return response(level, left)
        sender, size = request.get_response_sender(), 15
        while left and "mute" not in text:
            if "stall" in text or ("linger" in text and size > 15):
                self.wait_for_cancel(request, text)
                break
            if "break" in text and size > 15:
                sender.send(triton.InferenceResponse(error=triton.TritonError("out of memory")))
                break
            sender.send(response(level, min(size, left)))
            left, size = max(left - size, 0), 25 if size == 15 else size * 2
        sender.send(flags=triton.TRITONSERVER_RESPONSE_COMPLETE_FINAL)
        return None

    def wait_for_cancel(self, request, text):
        for _ in range(1000):
            if request.is_cancelled():
                return note(cancelled=text)
            time.sleep(0.01)
        return None
