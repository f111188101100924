"""The files that a shard can be. Each holds its rows, and a receipt that its readers pass over."""

from voicehub_narrate.shards.layouts.layout import Layout
from voicehub_narrate.shards.layouts.parquet import Parquet
from voicehub_narrate.shards.layouts.webdataset import WebDataset

LAYOUTS: dict[str, type[Layout]] = {"webdataset": WebDataset, "parquet": Parquet}
