"""`harness leaderboard`."""

from typing import Annotated

from typer import BadParameter, Option

from . import options as o


def leaderboard(
    port: Annotated[int, Option(min=1, max=65535, metavar="N", help="The port.")] = 8501,
    address: Annotated[
        str,
        Option(
            metavar="A",
            help="Where to listen. On any address but loopback the board is public: read-only, "
            "unless HARNESS_PUBLISH_TOKEN holds a token for publishing.",
        ),
    ] = "127.0.0.1",
    submissions: o.Submissions = o.DEFAULT_STORE,
    public: Annotated[
        bool, Option("--public", help="Be public on loopback too, as behind a reverse proxy.")
    ] = False,
    show_references: Annotated[
        list[str] | None,
        Option(
            metavar="DATASET",
            help="Show this dataset's references and audio in public. It can be repeated.",
        ),
    ] = None,
) -> None:
    """Serve the leaderboard."""
    from ..leaderboard.server import serve

    if not address.strip():
        raise BadParameter("Give an address, such as 127.0.0.1.", param_hint="--address")
    serve(submissions, address, port, public, show_references or ())
