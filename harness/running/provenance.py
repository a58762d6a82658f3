"""How a run was made, from what its workers reported."""

from collections.abc import Sequence
from importlib.metadata import version

from ..result import Provenance
from .jobs import Stage
from .journal import Kept
from .python_host import Traits
from .sharing import shareable_settings

DISTRIBUTION = "music-transcription-harness"


def provenance_of(
    traits: Traits,
    seed: int,
    stages: Sequence[Stage],
    used: Sequence[Kept],
    audio_seconds: float | None,
) -> Provenance:
    sittings = list(dict.fromkeys(output.sitting for output in used))
    lessons = {key: record for sitting in sittings for key, record in sitting.lessons.items()}
    keys = [stage.lesson.key if stage.lesson else "" for stage in stages]
    taught = [(stage, lessons[k]) for stage, k in zip(stages, keys, strict=True) if k in lessons]
    learnt = [shareable_settings(record["details"]) for _, record in taught]
    details = shareable_settings({k: v for s in sittings for k, v in s.details.items()})
    details |= {key: value for own in learnt for key, value in own.items()}
    varying = {key for own in learnt for key, value in own.items() if value != details[key]}
    memory = max((sitting.memory.get(key, 0) for sitting in sittings for key in keys), default=0)
    predicting = sum(output.seconds for output in used)
    versions = {name: number for s in sittings for name, number in s.versions.items()}
    return Provenance(
        cross_validated=traits.learns,
        settings=shareable_settings(traits.settings),
        details={key: value for key, value in details.items() if key not in varying},
        seed=seed,
        versions={DISTRIBUTION: version(DISTRIBUTION), **versions},
        hardware=sorted({hardware for sitting in sittings for hardware in sitting.hardware}),
        setup_seconds=round(sum(sitting.setup_seconds for sitting in sittings), 3),
        training_seconds=round(sum(record["training"] for _, record in taught), 3),
        predicting_seconds=round(predicting, 3),
        real_time_factor=predicting / audio_seconds if audio_seconds else None,
        peak_memory_mib=round(memory / 2**20, 1) or None,
        trainings=[
            {key: value for key, value in own.items() if key in varying}
            | {**stage.label, "seconds": round(record["training"], 3), **record.get("progress", {})}
            for (stage, record), own in zip(taught, learnt, strict=True)
        ],
    )
