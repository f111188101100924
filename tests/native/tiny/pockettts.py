import string

import torch
import yaml
from pocket_tts import TTSModel, export_model_state
from pocket_tts.utils.config import CONFIGS_DIR
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from . import audible

SYMBOLS = ["<unk>", "▁", *string.ascii_letters, *string.digits, *".,;:!?'-"]


def save(folder, endless=False, flow="lsd"):
    """The makers' French config, shrunk. It ends at the first frame where their code lets it."""
    torch.manual_seed(0)
    tokenizer = Tokenizer(models.BPE({s: n for n, s in enumerate(SYMBOLS)}, [], unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))
    config = yaml.safe_load((CONFIGS_DIR / "french.yaml").read_bytes())
    del config["weights_path"], config["weights_path_without_voice_cloning"]
    language, codec = config["flow_lm"], config["mimi"]
    layers = {"d_model": 16, "num_heads": 2, "num_layers": 1}
    language["flow"] = {"depth": 1, "dim": 16, "type": flow}
    language["transformer"] |= layers
    words = language["lookup_table"]
    words |= {"dim": 16, "n_bins": len(SYMBOLS), "tokenizer_path": str(folder / "tokenizer.json")}
    codec |= {"inner_dim": 8, "outer_dim": 16}
    codec["seanet"] |= {"dimension": 16, "n_filters": 2}
    codec["transformer"] |= layers | {"input_dimension": 16, "output_dimensions": [16]}
    codec["transformer"]["dim_feedforward"] = 16
    codec["quantizer"] = {"dimension": 8, "output_dimension": 16}
    (file := folder / "config.yaml").write_text(yaml.safe_dump(config))

    model = audible(TTSModel.load_model(config=file))
    with torch.no_grad():
        model.flow_lm.out_eos.bias.fill_(-50 if endless else 10)
        model.mimi.decoder.model[-1].conv.weight *= 0.2  # or it would clip
    save_file(model.state_dict(), folder / "model.safetensors")
    (folder / "embeddings").mkdir()
    for name in ("alba", "Marius"):
        state = model.get_state_for_audio_prompt(torch.randn(1, 24000))
        export_model_state(state, folder / f"embeddings/{name}.safetensors")
    words["tokenizer_path"], config["weights_path"] = "tokenizer.json", "model.safetensors"
    file.write_text(yaml.safe_dump(config))
    return folder
