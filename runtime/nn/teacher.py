"""The large solver: a pre-trained encoder, tuned in its upper layers, under the same tree decoder."""

import torch
from torch import Tensor, nn

from .backbone import Backbone
from .decoder import Decoder
from .encoder import Dropout, Norm, QuantityEmbedding


class Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank one (LoRA)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, rank, bias=False)
        self.up = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.normal_(self.down.weight, std=2 * frozen.in_features**-0.5)
        nn.init.zeros_(self.up.weight)

    def forward(self, x: Tensor) -> Tensor:
        narrow = self.down(x).flatten(0, -2)
        wide = self.frozen(x)
        return torch.addmm(wide.flatten(0, -2), narrow, self.up.weight.T).view_as(wide)

    def merged(self) -> nn.Linear:
        self.frozen.weight.data += self.up.weight.data @ self.down.weight.data
        return self.frozen


class Teacher(nn.Module):
    """Rank 0 tunes the upper layers' own weights, and with no frozen layer the embeddings too."""

    def __init__(
        self,
        backbone: Backbone,
        *,
        frozen_layers: int,
        rank: int,
        width: int,
        words: int,
        operators: int,
        constants: int,
        dropout: float = 0.0,
        layer_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        if not 0 <= frozen_layers <= backbone.depth:
            raise ValueError(f"frozen_layers is {frozen_layers}, and the encoder has {backbone.depth} layers")
        self.backbone, self.frozen_layers, self._words = backbone, frozen_layers, words
        tuned = backbone.layers[frozen_layers:] if frozen_layers else backbone.model
        tuned.requires_grad_(not rank)
        if frozen_layers:  # on a CPU, fused attention trains on short texts at a third of the speed
            backbone.model.set_attn_implementation("eager")
        self._layer_dropout = Dropout(layer_dropout)
        for name, module in list(tuned.named_modules()):
            if rank and isinstance(module, nn.Linear):
                tuned.set_submodule(name, Adapted(module, rank))
            elif isinstance(module, nn.LayerNorm):
                module.requires_grad_(True)
            elif frozen_layers and name.endswith("output.dropout"):
                tuned.set_submodule(name, self._layer_dropout)
        self.quantities = QuantityEmbedding(backbone.width, 0.0)
        self.projector = nn.Linear(backbone.width, width)
        self.norm = Norm(width)
        self.decoder = Decoder(width, operators, constants, Dropout(dropout))

    def train(self, mode: bool = True) -> "Teacher":
        super().train(mode)
        if self.frozen_layers:
            self.backbone.eval()  # its own dropout slows a CPU
            self._layer_dropout.train(mode)
        return self

    def encode(self, tokens: Tensor, lower: Tensor | None = None) -> Tensor:
        return self.norm(self.projector(self.wide_states(tokens, lower)).float())

    def wide_states(self, tokens: Tensor, lower: Tensor | None = None) -> Tensor:
        """The encoder's last states. `lower` is the frozen layers' output, if it is cached."""
        index = nn.functional.pad(tokens - self._words + 1, (1, 0)).clamp(min=0)
        extra = nn.functional.embedding(index, nn.functional.pad(self.quantities(), (0, 0, 1, 0)))
        if not self.frozen_layers:
            states = self.backbone.lower(tokens, self.backbone.depth, extra)
        else:
            lower = self.backbone.lower(tokens, self.frozen_layers) if lower is None else lower
            dtype = (
                torch.get_autocast_dtype(tokens.device.type)
                if torch.is_autocast_enabled(tokens.device.type)
                else extra.dtype
            )
            states = self.backbone.upper((lower + extra).to(dtype), tokens, self.frozen_layers)
        return states[:, 1:]

    def tuned_weights(self) -> dict[str, Tensor]:
        """What a bundle stores: all that the public checkpoint lacks."""
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def merge_adapters(self) -> None:
        for name, module in list(self.named_modules()):
            if isinstance(module, Adapted):
                self.set_submodule(name, module.merged())
