"""The list of the corpus: which script runs with which model, and what should be found."""

from dataclasses import dataclass, replace
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
HELD_OUT = "t5"
GIB = 1 << 30

# What keeps each script's leak: how the path that `--holders` gives for most of it must begin.
HOLDERS = {
    "cached_scores.py": "log_probabilities.<lru_cache>[*]",
    "epoch_checkpoint.py": "checkpoints[*][*]",
    "epoch_predictions.py": "history[*]",
    "graph_kept.py": "validation_loss.<autograd graph>",
    "hook.py": "activations[*][*]",
    "kv_cache.py": "caches[*].",
    "model_reloaded.py": "results[*]['model'].parameters()[*]",
    "reference_cycle.py": "<garbage> StepResult.probabilities",
    "stored_exceptions.py": "failures[*].__traceback__ -> handle.<locals>.logits",
    "train.py": "predictions[*]",
    "trainer_checkpoint.py": "trainer.callback_handler.callbacks[*].snapshots[*][*]",
    "trainer_logits.py": "trainer.recent_logits[*]",
    "two_ranks.py": "samples[*]",
}


@dataclass(frozen=True)
class Program:
    title: str
    script: str
    family: str
    options: str = ""
    leaks: bool = False
    dies: bool = False
    device_bytes: int = 16 * GIB
    launch: str = "fork"  # or "python" or "torchrun", which run under `gputrace run`

    @property
    def name(self):
        return f"{self.family}-{self.title}"

    @property
    def command(self):
        return [
            str(PROGRAMS / self.script),
            "--model",
            self.family,
            *self.options.split(),
        ]

    def lines_marked(self, mark):
        lines = (PROGRAMS / self.script).read_text().splitlines()
        return {
            number: line
            for number, line in enumerate(lines, 1)
            if line.endswith(f"# {mark}")
        }


def each(title, script, families, options="", **more):
    return [
        Program(title, script, family, options, **more) for family in families.split()
    ]


def with_twins(title, families, **more):
    """For each family, the script with its mistake and without it."""
    programs = []
    for leaky in each(title, f"{title}.py", families, leaks=True, **more):
        twin = replace(
            leaky, title=f"{title}-fixed", options="--fixed", leaks=False, dies=False
        )
        programs += [leaky, twin]
    return programs


CORPUS = [
    *with_twins("graph_kept", "gpt2 llama distilbert own t5"),
    *with_twins("hook", "gpt2 llama own t5"),
    *with_twins("epoch_predictions", "distilbert own t5"),
    *with_twins("epoch_checkpoint", "gpt2 own t5"),
    *with_twins("model_reloaded", "llama distilbert t5"),
    *with_twins("kv_cache", "gpt2 llama t5"),
    *with_twins("cached_scores", "distilbert t5"),
    *with_twins("stored_exceptions", "gpt2 t5"),
    *with_twins("reference_cycle", "llama t5"),
    *with_twins("trainer_checkpoint", "distilbert t5"),
    *with_twins("trainer_logits", "llama t5"),
    *with_twins("two_ranks", "own", launch="torchrun"),
    # Healthy programs whose memory rises for a while.
    *each("trainer_evaluate", "trainer_evaluate.py", "distilbert gpt2 llama"),
    *each("load_only", "load_only.py", "gpt2 llama t5"),
    *each("one_forward", "one_forward.py", "llama own t5"),
    *each("three_steps", "plain_training.py", "gpt2 own t5", "--steps 3"),
    *each(
        "varied_lengths", "plain_training.py", "distilbert own t5", "--lengths varied"
    ),
    *each("sorted_lengths", "plain_training.py", "llama own t5", "--lengths sorted"),
    *each("accumulation", "plain_training.py", "gpt2 t5", "--accumulate 8"),
    *each("bounded_cache", "cached_scores.py", "llama t5", "--fixed --cache-size 20"),
    *each("serving", "serving.py", "gpt2 llama t5"),
    *each(
        "one_long_answer",
        "serving.py",
        "llama t5",
        "--requests 1 --shortest-answer 150 --longest-answer 150",
    ),
    # Programs that die for lack of memory.
    *with_twins("train", "gpt2", dies=True, device_bytes=5 * GIB, launch="python"),
    *each(
        "graph_fills_device",
        "graph_kept.py",
        "llama own t5",
        "--steps 200",
        leaks=True,
        dies=True,
        device_bytes=2 * GIB,
    ),
    *each(
        "batch_too_large",
        "one_forward.py",
        "gpt2 own t5",
        "--rows 512",
        dies=True,
        device_bytes=4 * GIB,
    ),
    # The context takes 300 MiB of this device, which leaves 60 MiB for about 100 MiB of weights.
    *each(
        "model_too_large",
        "load_only.py",
        "llama t5",
        "--width 256 --layers 32",
        dies=True,
        device_bytes=360 << 20,
    ),
]
