import json

import pytest
import torch
from safetensors.torch import save_file

from voicehub_orpheus.layers import snac as package

SMALL = {
    "sampling_rate": 24000,
    "encoder_dim": 2,
    "encoder_rates": [2, 4, 8, 8],
    "decoder_dim": 32,
    "decoder_rates": [8, 8, 4, 2],
    "attn_window_size": None,
    "vq_strides": [4, 2, 1],
}


@pytest.fixture(scope="session")
def snac():
    """A function to SNAC's own class, small and with repeatable random weights."""

    def build(**change):
        torch.manual_seed(0)
        model = package.SNAC(**SMALL | change).eval()
        for name, parameter in model.named_parameters():
            if name.endswith("alpha"):
                parameter.data.uniform_(0.5, 2)
        return model

    return build


@pytest.fixture(scope="session")
def codec_folder(snac, tmp_path_factory):
    folder = tmp_path_factory.mktemp("snac")
    (folder / "config.json").write_text(json.dumps(SMALL | {"noise": False}))
    save_file(snac(noise=False).state_dict(), folder / "model.safetensors")
    return folder
