"""One look per label value, the same in every figure of a study."""

from typing import get_args

from benchbook.figures.chart import Dash, Look, Marker

# Okabe and Ito's colours for colour-blind readers, then darker ones of Paul Tol's.
BLUE, VERMILION, GREEN, PINK, ORANGE, SKY = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
)  # fmt: skip
COLOURS = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, "#332288", "#999933", "#882255", "#664400")
# The parts of a stack, which must not pass for label values.
PARTS = ("#3e4c63", "#9fb3c8", "#ddcc77", "#aa4499")
# The components of the writes: InnoDB's in blues, the logs in sand, RocksDB's in purples.
WRITTEN = ("#3e4c63", "#9fb3c8", "#ddcc77", "#a6761d", "#44aa99", "#e0a9d6", "#aa4499", "#d9dde2")
# Stalls and dips.
ALARM = "#b3001b"


def look(position: int) -> Look:
    """Of the value at this position in its label's order. The marker is a second cue."""
    markers, dashes = get_args(Marker), get_args(Dash)
    return Look(
        colour=COLOURS[position % len(COLOURS)],
        marker=markers[position % len(markers)],
        dash=dashes[position // len(COLOURS) % len(dashes)],
    )
