"""A random, tiny BERT, so that every stage can run offline in seconds. It knows nothing until it is tuned."""

from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from penjing.runtime.files import replacing
from penjing.runtime.nn.backbone import STAND_INS, quiet_transformers
from penjing.runtime.text.vocabulary import Vocabulary

TOY = "toy"


def make_toy_encoder(folder: Path, vocabulary: Vocabulary) -> None:
    if folder.exists():
        return
    quiet_transformers()
    words = list(dict.fromkeys([*vocabulary.words, "[CLS]", "[MASK]", *STAND_INS.values()]))
    config = BertConfig(
        vocab_size=len(words), hidden_size=96, num_hidden_layers=2, num_attention_heads=4, intermediate_size=192
    )
    torch.manual_seed(0)
    with replacing(folder) as fresh:
        BertModel(config).save_pretrained(fresh)
        (fresh / "vocab.txt").write_text("\n".join(words) + "\n", encoding="utf-8", errors="replace")
        BertTokenizer.from_pretrained(fresh).save_pretrained(fresh)
