"""The one training loop: Lightning, bounded by steps or by minutes, resumable."""

import hashlib
import logging
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning
import torch
from timm.optim import create_optimizer_v2
from tqdm import tqdm

from ocrd_histclf.api import HistclfError, InputError, TrainingRun
from ocrd_histclf.runtime.gpu import torch_device
from ocrd_histclf.training.checkpoint import SafeCheckpoints

log = logging.getLogger(__name__)
CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class Schedule:
    """The rate rises over the first `warmup` of the run, holds, and falls to zero over the last `decay`."""

    steps: int
    """Used where the user gave neither steps nor minutes."""
    rate: float = 1e-3
    optimizer: str = "adamw"
    """A name that timm knows, such as adamw or muon."""
    weight_decay: float = 0.05
    warmup: float = 0.03
    decay: float = 0.7
    clip: float = 2.0
    keep_statistics: bool = False
    """Leave batch normalisation as it is: a few pages in small batches would spoil that of a trained network."""


class _Training(lightning.LightningModule):
    def __init__(
        self,
        network: torch.nn.Module,
        loss: Callable[[Any], torch.Tensor],
        run: TrainingRun,
        schedule: Schedule,
        checkpoint: Path,
        validate: Callable[[], Mapping[str, float]] | None,
    ) -> None:
        super().__init__()
        self.network, self.run, self.schedule, self.checkpoint = network, run, schedule, checkpoint
        self.hooks = loss, validate
        self.steps = run.steps or (None if run.minutes else schedule.steps)
        self.seconds, self.reported, self.losses = 0.0, 0, list[torch.Tensor]()
        shapes = [(key, tuple(value.shape)) for key, value in network.state_dict().items()]
        self.purpose = hashlib.sha256(repr((shapes, run.data, run.start, run.parameters)).encode()).hexdigest()

    @property
    def progress(self) -> float:
        by_steps = self.global_step / self.steps if self.steps else 0.0
        return min(1.0, max(by_steps, self.seconds / (60 * self.run.minutes) if self.run.minutes else 0.0))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        plan = self.schedule
        try:
            return create_optimizer_v2(self.network, plan.optimizer, plan.rate, plan.weight_decay)
        except ValueError as error:
            raise InputError(f"setting optimizer: timm has no {plan.optimizer!r}; try adamw or muon") from error

    def on_train_start(self) -> None:
        self.network.train(not self.schedule.keep_statistics)
        self.tick = self.saved = time.monotonic()
        self.bar = tqdm(total=100, desc="training", bar_format="{l_bar}{bar}| {elapsed}<{remaining}", disable=None)

    def training_step(self, batch: Any) -> torch.Tensor:
        plan = self.schedule
        share = min(max(self.progress / plan.warmup, 0.01), 1.0, (1 - self.progress) / plan.decay)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = plan.rate * share
        loss = self.hooks[0](batch)
        self.losses.append(loss.detach())
        return loss

    def on_train_batch_end(self, *_: Any) -> None:
        now = time.monotonic()
        self.seconds, self.tick = self.seconds + now - self.tick, now
        self.bar.update(int(100 * self.progress) - self.bar.n)
        if int(10 * self.progress) > self.reported:
            self.report()
        if self.progress >= 1 or now - self.saved > CHECKPOINT_SECONDS:
            self.trainer.save_checkpoint(self.checkpoint)
            self.saved = now
        if self.progress >= 1:
            self.trainer.should_stop = True
            self.bar.close()

    def report(self) -> None:
        figures = {"loss": float(torch.stack(self.losses).float().mean())}
        self.reported, self.losses = int(10 * self.progress), []
        if math.isnan(figures["loss"]):
            raise HistclfError("training diverged: the loss is not a number; lower the rate")
        if validate := self.hooks[1]:
            self.network.eval()
            with torch.no_grad():
                figures |= validate()
            self.network.train(not self.schedule.keep_statistics)
        shown = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
        tqdm.write(f"{self.progress:4.0%} step {self.global_step}, {self.seconds:.0f} s: {shown}", sys.stderr)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["histclf"] = {"seconds": self.seconds, "reported": self.reported, "purpose": self.purpose}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        state = checkpoint["histclf"]
        if state["purpose"] != self.purpose:
            raise InputError(f"{self.checkpoint} is from a run with other data or settings: remove it, or change -o")
        self.seconds, self.reported = state["seconds"], state["reported"]
        log.info("resuming at step %d", checkpoint["global_step"])


def begin(run: TrainingRun) -> torch.device:
    """Seed torch, and give the run's device. Call this before reading the data, so that a wrong device fails early."""
    torch.manual_seed(run.seed)
    return torch_device(run.device)


def fit(
    network: torch.nn.Module,
    loss: Callable[[Any], torch.Tensor],
    batches: Iterable[Any],
    run: TrainingRun,
    schedule: Schedule,
    validate: Callable[[], Mapping[str, float]] | None = None,
    name: str = "network",
) -> dict[str, float]:
    """Train `network` in place, leave it on the CPU in eval mode, and return the steps and seconds spent.

    `batches` is endless or can be gone through again. `loss` gets each batch on the device, under bf16 where
    the hardware has it. `validate` is called after each tenth of the run.
    """
    device = torch_device(run.device)
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    torch.set_num_threads(run.jobs)
    torch.set_float32_matmul_precision("high" if device.type == "cuda" else "highest")
    has_bf16 = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    checkpoint = run.output / f"{name}.checkpoint"
    training = _Training(network.to(memory_format=torch.channels_last), loss, run, schedule, checkpoint, validate)
    trainer = lightning.Trainer(
        accelerator=device.type,
        devices=[device.index or 0] if device.type == "cuda" else 1,
        precision="bf16-mixed" if has_bf16 else "32-true",
        max_epochs=-1,
        gradient_clip_val=schedule.clip,
        plugins=[SafeCheckpoints()],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer.fit(training, batches, ckpt_path=checkpoint if checkpoint.exists() else None)
    if training.progress < 1:
        raise HistclfError("training stopped early; the same command resumes it")
    network.to("cpu", memory_format=torch.contiguous_format).eval()
    return {"steps": trainer.global_step, "seconds": round(training.seconds)}
