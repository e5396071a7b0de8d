"""A pre-trained Hugging Face encoder that reads the student's tokens, one position for each."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import require
from ..text.reading import END
from ..text.vocabulary import PAD, Vocabulary

# A quantity is one typical numeral of its shape: the student could not match vectors that depend on the digits.
STAND_INS = {
    **{"[zero]": "0", "[one]": "1", "[two]": "2", "[units]": "5", "[tens]": "24", "[hundreds]": "240"},
    **{"[large]": "1200", "[power]": "100", "[year]": "2012", "[pi]": "3", "[small decimal]": "6", "[decimal]": "12"},
    **{"[fraction]": "%", "[mixed]": "8", "[percent]": "%", "[large percent]": "%", "[slash]": "/", "[negative]": "7"},
}
_CHINESE_MARKS = dict(zip(",.?:;!()", "，。？：；！（）", strict=True))


def quiet_transformers() -> Any:
    transformers = require("transformers", "torch")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def load_tokenizer(name: str) -> Any:
    return quiet_transformers().AutoTokenizer.from_pretrained(name)


class Backbone(nn.Module):
    """Splits an encoder into lower layers, whose output can be cached, and upper ones."""

    own_ids: Tensor

    def __init__(self, name: str, vocabulary: Vocabulary, is_chinese: bool) -> None:
        super().__init__()
        tokenizer = load_tokenizer(name)
        self.model = quiet_transformers().AutoModel.from_pretrained(name, dtype=torch.float32).eval()
        self.model.requires_grad_(False)
        if hasattr(self.model, "pooler"):
            self.model.pooler = None
        self.width: int = self.model.config.hidden_size
        self.depth: int = self.model.config.num_hidden_layers
        self._name = name
        self._start = tokenizer.cls_token_id
        known = tokenizer.get_vocab()
        marks = {mark: wide for mark, wide in _CHINESE_MARKS.items() if is_chinese and wide in known}
        spellings = STAND_INS | marks | {END: tokenizer.sep_token, "[PAD]": tokenizer.pad_token}

        def own_id(word: str) -> int:
            if word in known and "Ġthe" not in known and "▁the" not in known:  # WordPiece marks no word start
                return int(known[word])
            text = word[2:] if word.startswith("##") else " " + word
            parts = [word] if word in tokenizer.all_special_tokens else tokenizer.tokenize(text)
            part = next((part for part in parts if part.strip("▁Ġ")), tokenizer.unk_token)
            return int(known[tokenizer.unk_token if word == "[UNK]" else part])

        names = map(vocabulary.name, range(len(vocabulary)))
        self.register_buffer("own_ids", torch.tensor([own_id(spellings.get(n, n)) for n in names]), persistent=False)

    @property
    def layers(self) -> nn.ModuleList:
        layers = getattr(getattr(self.model, "encoder", None), "layer", None)
        if layers is None:
            raise ValueError(
                f"{self._name} is not laid out as BERT is, so it can't be split: use all its layers or none"
            )
        return layers

    def embeddings(self) -> Tensor:
        return self.model.get_input_embeddings().weight[self.own_ids]

    def lower(self, tokens: Tensor, layers: int, extra: Tensor | None = None) -> Tensor:
        """[batch, 1 + length, width]: the states after `layers` layers. Position 0 is the encoder's start token."""
        ids = nn.functional.pad(self.own_ids[tokens], (1, 0), value=self._start)
        embedded = self.model.get_input_embeddings()(ids)
        with self._only(layers):
            output = self.model(
                inputs_embeds=embedded if extra is None else embedded + extra, attention_mask=_mask(tokens)
            )
        return output.last_hidden_state

    def upper(self, states: Tensor, tokens: Tensor, first: int) -> Tensor:
        hidden = torch.where(_mask(tokens)[:, None, None, :], 0.0, -1e4).to(states.dtype)
        for layer in self.layers[first:]:
            output = layer(states, attention_mask=hidden)
            states = output[0] if isinstance(output, tuple) else output
        return states

    @contextmanager
    def _only(self, count: int) -> Iterator[None]:
        if count == self.depth:
            yield
            return
        layers = self.layers
        self.model.encoder.layer = layers[:count]
        try:
            yield
        finally:
            self.model.encoder.layer = layers


def _mask(tokens: Tensor) -> Tensor:
    return nn.functional.pad(tokens != PAD, (1, 0), value=True)
