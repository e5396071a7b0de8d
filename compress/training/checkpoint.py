"""A stage's state on disk: one safetensors file that is replaced in one step."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from penjing.runtime.files import replacing

FORMAT = 1


@dataclass
class Progress:
    step: int = 0
    steps: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)  # after each epoch

    @property
    def is_finished(self) -> bool:
        return self.step >= self.steps


def save(path: Path, weights: Mapping[str, Tensor], optimizer: Mapping[str, Tensor], progress: Progress) -> None:
    tensors = {f"model/{name}": t for name, t in weights.items()} | {
        f"optimizer/{name}": t for name, t in optimizer.items()
    }
    try:
        with replacing(path) as fresh:
            metadata = {"format": str(FORMAT), "progress": json.dumps(asdict(progress))}
            save_file({name: t.detach().cpu().contiguous() for name, t in tensors.items()}, fresh, metadata)
    except (OSError, SafetensorError) as error:
        raise OSError(f"can't save {path}: {error}. The last checkpoint is whole; make room and run again") from None


def load(path: Path) -> tuple[dict[str, Tensor], dict[str, Tensor], Progress]:
    """The weights, the optimizer's state and the progress, copied out: Windows can't replace a mapped file."""
    try:
        with safe_open(path, "pt") as file:
            metadata, tensors = file.metadata(), {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        version, progress = int(metadata["format"]), json.loads(metadata["progress"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a whole checkpoint ({error}); delete it to train that stage again") from None
    if version > FORMAT:
        raise ValueError(f"{path} has checkpoint format {version}, and this release reads {FORMAT}; upgrade Penjing")
    weights, optimizer = (
        {name.removeprefix(part): t for name, t in tensors.items() if name.startswith(part)}
        for part in ("model/", "optimizer/")
    )
    return weights, optimizer, Progress(**progress)


def restore_model(model: nn.Module, weights: Mapping[str, Tensor], path: Path) -> None:
    """Of an objective's weights, those of its `model`."""
    own = {name.removeprefix("model."): weight for name, weight in weights.items() if name.startswith("model.")}
    restore(model.state_dict(), own, path)


def restore(wanted: Mapping[str, Tensor], stored: Mapping[str, Tensor], path: Path) -> None:
    """Copy the tensors of the checkpoint at `path` into a model's own. Names and shapes must all match."""
    for name in sorted({*wanted, *stored}):
        ours, theirs = (list(side[name].shape) if name in side else "absent" for side in (wanted, stored))
        if ours != theirs:
            raise ValueError(
                f"{path} doesn't fit this run's model: {name} is {theirs} there and {ours} here; "
                "delete it to train that stage again"
            )
    for name, tensor in wanted.items():
        tensor.copy_(stored[name])
