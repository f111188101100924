"""Serves the `api` package on PYTHONPATH, the makers' own, around a model that beeps."""

import socket
import sys
from unittest.mock import MagicMock

import torch
import uvicorn
from fake_soulx import voice

for name in ("", ".models", ".models.soulxpodcast", ".config", ".utils", ".utils.dataloader"):
    sys.modules[f"soulxpodcast{name}"] = MagicMock()
sys.modules["s3tokenizer"] = MagicMock(padding=lambda _: (None, None))


class Dataset:
    def update_datasource(self, items):
        self.item = items[0]

    def __getitem__(self, _):
        unused = dict.fromkeys(("log_mel", "prompt_text_tokens", "info"))
        sizes = {"spk_emb": [0], "mel": [torch.zeros(1)], "mel_len": [1]}
        return {**unused, **sizes, "text_tokens": self.item["text"], "spks_list": self.item["spk"]}


class Model:
    def forward_longform(self, text_tokens_for_llm, spk_ids, **_):
        turns = [(n + 1, words) for n, words in zip(spk_ids, text_tokens_for_llm, strict=True)]
        return {"generated_wavs": [torch.from_numpy(voice(turns))[None]]}


if __name__ == "__main__":
    from api import main, service

    service.SoulXPodcastService._load_model = lambda self: vars(self).update(
        model=Model(), dataset=Dataset()
    )
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(main.app, access_log=False)).run([listener])
