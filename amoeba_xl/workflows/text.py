"""Training a language model, from its job to its score, for the command and the buttons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from amoeba_xl.core import Array, Progress
from amoeba_xl.core.activations.families import family_named
from amoeba_xl.core.layers.layout import MAX_PARAMETERS
from amoeba_xl.core.text.alphabet import OTHER, START, alphabet_of, encoded
from amoeba_xl.core.text.comparison import Bench, Difference, Trial, differences, run_trials
from amoeba_xl.core.text.model import Transformer
from amoeba_xl.core.text.scoring import Lessons, lessons_from, nats
from amoeba_xl.core.text.shapes import grown, shape_for, shrunk, too_large
from amoeba_xl.core.text.training import MOST_EPOCHS, Parts, recipe_for, trained
from amoeba_xl.core.threads import one_blas_thread
from amoeba_xl.core.training.settings import Settings
from amoeba_xl.errors import AmoebaError
from amoeba_xl.files.sources import Sources
from amoeba_xl.files.text_models import BUNDLED, open_writer
from amoeba_xl.files.text_sources import read_text
from amoeba_xl.sheets.model.settings import Job
from amoeba_xl.sheets.text.weights import read_model
from amoeba_xl.sheets.text.writer import Writer

FEWEST_CHARACTERS = 300
MOST_UNKNOWN = 0.1  # of a text, for a model to be trained on with it
COMPARED_WORK = 1_000_000  # characters that a trial reads
ACTIVATION = "polyrelu"
TEXT_SETTINGS = (
    *("layers", "max_parameters", "activation", "degree", "curves", "l1", "l2", "optimizer", "learning_rate"),
    *("weight_decay", "epochs", "batch_size", "warmup", "decay", "patience", "seed"),
)


def checked_text(sources: Sources, job: Job) -> tuple[str, list[str]]:
    text, notes = read_text(sources, job.data, job.target)
    if len(text.strip()) < FEWEST_CHARACTERS:
        found = f"has only {len(text.strip())} characters" if text.strip() else "is empty"
        raise AmoebaError(
            f"{Path(job.data).name} {found}. A language model needs at least {FEWEST_CHARACTERS}, and does far better "
            "with 100,000. Add more text."
        )
    return text, notes


def unknown_note(codes: Array) -> list[str]:
    if (share := np.mean(codes == OTHER)) < 0.001:
        return []
    return [
        f"{share:.1%} of the text is characters that the model does not know. It scores them as one, and writes none."
    ]


def new_model(text: str, settings: Settings, is_taught: bool = False) -> Transformer:
    """Make an untrained model that suits a text."""
    alphabet, family = alphabet_of(text), family_named(settings.activation or ACTIVATION)
    degree = len(family.start) - 1 if settings.degree is None else settings.degree
    shape = shape_for(len(text), len(alphabet), None if settings.layers else settings.max_parameters, degree, is_taught)
    if settings.layers is not None:
        if not settings.layers or not all(isinstance(count, int) for count in settings.layers):
            raise AmoebaError("A language model's layers are the neurons of each block. Give numbers, such as 256,256.")
        shape = shape._replace(neurons=tuple(map(int, settings.layers)))
    if shape.parameters(len(alphabet)) > (most := settings.max_parameters or MAX_PARAMETERS):
        raise too_large(shape, len(alphabet), most)
    return Transformer.new(alphabet, shape, family, np.random.default_rng(settings.seed))


def _why_afresh(start: Transformer, text: str, settings: Settings) -> str | None:
    if np.mean(encoded(text, start.alphabet) == OTHER) > MOST_UNKNOWN + np.mean(
        encoded(text, alphabet_of(text)) == OTHER
    ):
        return "The model does not know the characters of this text"
    asked = [
        (settings.layers, start.shape.neurons),
        (settings.activation, start.family.name),
        (settings.degree, start.shape.degree),
    ]
    if any(wanted not in (None, own) for wanted, own in asked) or start.parameters > (
        settings.max_parameters or np.inf
    ):
        return "The settings ask for another shape"
    return None


def _lessons(name: str, sources: Sources, text: str, alphabet: str, progress: Progress) -> Lessons:
    """Ask a teacher: one of our workbooks, or a Hugging Face model by its folder or its name."""
    if name in BUNDLED or name.lower().endswith(".xlsx"):
        teacher = read_model(open_writer(BUNDLED.get(name) or sources.path(name)))
        ours = np.concatenate([[OTHER], encoded(teacher.alphabet, alphabet)])
        if np.mean((codes := encoded(text, teacher.alphabet)) == OTHER) > 0.5:
            raise AmoebaError(f"The teacher {name} does not know most of this text's characters. Choose another.")
        return lessons_from(teacher, codes, ours, len(alphabet) + 1, progress)
    from amoeba_xl.files.hugging_face import lessons_from_hugging_face

    folder = (sources.folder or Path()) / Path(name).expanduser()
    return lessons_from_hugging_face(str(folder) if folder.is_dir() else name, text, alphabet, progress)


def _counting_loss(parts: Parts, size: int) -> float:
    """Return the loss on the test part of knowing only how often each character came."""
    counts = np.bincount(parts.training, minlength=size) + 0.5
    return float(-np.log(counts / counts.sum())[parts.test[1:]].mean())


def _first_prompt(text: str, alphabet: str) -> str:
    """Return the first few characters of a text's first line."""
    line = text.lstrip().partition(START)[0]
    return "".join(each for each in line[: min(len(line) // 2, 12)] if each in alphabet)


def train_writer(
    job: Job, sources: Sources, start: Writer | None, progress: Progress, reshape: str | None = None
) -> Writer:
    """Read a job's text and train, on from `start` if that can be. `reshape` is "grow" or "shrink"."""
    (text, notes), settings = checked_text(sources, job), job.settings
    if start and (reason := _why_afresh(start.model, text, settings)):
        if reshape:
            raise AmoebaError(f"{reason}, so there is nothing to {reshape} yet. Train first.")
        start, notes = None, [*notes, f"{reason}, so it began afresh."]
    model = start.model if start else new_model(text, settings, bool(job.teacher))
    if reshape:
        rng = np.random.default_rng(settings.seed)
        model = grown(model, settings.max_parameters, rng) if reshape == "grow" else shrunk(model)
    codes = encoded(text, model.alphabet)
    parts, lessons = Parts.of(codes), None
    if job.teacher:
        lessons = _lessons(job.teacher, sources, parts.training_part(text), model.alphabet, progress)
        notes.append(f"It was also taught by {Path(job.teacher).name}, which may have seen the last tenth.")
    recipe = recipe_for(model, settings, len(parts.training), is_trained=start is not None, is_taught=bool(job.teacher))
    model, outcome = trained(model, parts, recipe, progress, lessons)
    with one_blas_thread():
        score, baseline = nats(model, parts.test), _counting_loss(parts, len(model.alphabet) + 1)
    notes = [f"It learned from {len(text):,} characters of {Path(job.data).name}.", *notes, *unknown_note(codes)]
    notes += outcome.notes
    writer = start or Writer(model, prompt=_first_prompt(text, model.alphabet))
    return replace(writer, model=model, job=job, nats=score, baseline=baseline, notes=tuple(notes))


def compare_text(
    job: Job, sources: Sources, families: Sequence[str], seeds: int, tuning: int, progress: Progress
) -> tuple[list[Difference], list[Trial]]:
    """Compare families of learned curves with the usual activations. By default, a long text is read once."""
    text, families = checked_text(sources, job)[0], list(dict.fromkeys(families or (ACTIVATION, "tanh")))
    model = new_model(text, job.settings)
    parts = Parts.of(encoded(text, model.alphabet))
    epochs = job.settings.epochs or min(max(COMPARED_WORK // len(parts.training), 1), MOST_EPOCHS)
    trials = run_trials(Bench(model.alphabet, model.shape, parts, epochs), families, seeds, tuning, progress)
    return differences(trials, families), trials
