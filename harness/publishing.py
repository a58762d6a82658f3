"""Turning a scored system into an entry, without ever replacing another one unasked."""

from collections.abc import Mapping

from .errors import InputError
from .files.limits import MAX_COUNTS
from .files.tables import json_lines
from .messages import log
from .receipts import record_run
from .result import Result
from .scoring import Scored
from .store import COUNTS, RESULTS, SUBMISSION, Entry, Store, prediction_names
from .submission import Submission


def prediction_files(scored: Scored) -> dict[str, bytes]:
    dump, outputs = scored.task.dump_output, scored.outputs
    return {
        name: json_lines(
            {"id": id_, "prediction": dump(output)}
            for id_, output in zip(outputs.ids, run, strict=True)
        )
        for name, run in zip(prediction_names(len(outputs.runs)), outputs.runs, strict=True)
    }


def output_files(scored: Scored) -> dict[str, bytes]:
    """The predictions, and all that is derived from them."""
    return prediction_files(scored) | {
        RESULTS: f"{scored.result.model_dump_json(indent=1)}\n".encode(),
        COUNTS: scored.counts.to_bytes(),
    }


def refuse_clash(
    entry: Entry, submission: Submission, signature: str, files: Mapping[str, bytes]
) -> Result | None:
    """Return the stored result where `entry` is this very submission, None where it is free."""
    if not entry.path.exists():
        return None
    try:
        stored, result = entry.submission(), entry.result()
    except InputError as error:
        difference = f"cannot be read ({str(error).rstrip('.')})"
    else:
        if result is None:
            difference = "waits to be run"
        elif result.signature != signature:
            difference = "was scored on other data or by another version of the task"
        elif not submission.is_covered_by(stored):
            difference = "has another system, settings or disclosures"
        elif not entry.holds(files):
            difference = "has other predictions or code"
        else:
            return result
    raise InputError(
        f"The entry {entry.path} already exists and {difference}. Choose another --name, or "
        "replace it with --overwrite."
    )


def publish(
    store: Store,
    entry: Entry,
    scored: Scored,
    submission: Submission,
    *,
    overwrite: bool,
    code: Mapping[str, bytes] = {},
    logs: Mapping[str, bytes] = {},
) -> Result:
    """Store an entry. Storing the same one again changes nothing."""
    if scored.counts.values.size > MAX_COUNTS:
        raise InputError(
            f"An entry may hold {MAX_COUNTS:,} counts, and this one has "
            f"{scored.counts.values.size:,}. Store fewer runs."
        )
    outputs = output_files(scored)
    record = {name: outputs[name] for name in prediction_names(scored.result.runs)}
    with store.locked():
        if not overwrite and (
            stored := refuse_clash(entry, submission, scored.result.signature, {**record, **code})
        ):
            log.info("The store already holds this entry. Nothing was changed.")
            return scored.result.model_copy(
                update={"entry": entry.path, "provenance": stored.provenance}
            )
        store.write(entry, {**code, **logs, **outputs, SUBMISSION: submission.to_toml()})
        if scored.result.provenance:
            record_run(entry)
    return scored.result.model_copy(update={"entry": entry.path})
