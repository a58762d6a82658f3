"""`python -m harness.tasks.omr_layout.synthetic OUT` draws the pages again."""

from pathlib import Path
from typing import Annotated

import typer

from .collection import write_collection


def main(
    out: Annotated[Path, typer.Argument(file_okay=False, help="A new or empty folder.")],
    seed: Annotated[int, typer.Option(min=0, help="Chooses each page's style and ageing.")] = 0,
) -> None:
    """Engrave and age the synthetic pages, and write them with their layers."""
    if out.exists() and any(out.iterdir()):
        raise typer.BadParameter(f"{out} is not empty. Name a new folder.", param_hint="OUT")
    write_collection(out, seed)


if __name__ == "__main__":
    typer.run(main)
