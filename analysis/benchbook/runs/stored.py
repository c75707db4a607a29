"""The resolved runs and the prices as the store keeps them, for use from plain DuckDB."""

import pandas as pd

from benchbook.readers.source import Rows
from benchbook.runs.inputs import Inputs
from benchbook.runs.labels import spell
from benchbook.runs.resolve import Runs
from benchbook.schema import catalog
from benchbook.schema.stored import Column, Table
from benchbook.sheets.prices import PRICES
from benchbook.store.tables import RUN_NUMBERS

_RUN_TYPES = {
    "run_id": "INTEGER",
    "path": "VARCHAR",
    "status": "VARCHAR",
    "is_used": "BOOLEAN",
    "threads": "INTEGER",
    "rate": "DOUBLE",
    "window_start_s": "DOUBLE",
    "window_end_s": "DOUBLE",
    "steady": "BOOLEAN",
    "tps": "DOUBLE",
    "latency_avg_ms": "DOUBLE",
}

RESOLVED_RUNS = Table(
    "resolved_runs",
    "One row per run under the study's own settings, with its window",
    (
        *(
            Column(name, sql_type, catalog.tables()["runs"].columns[name])
            for name, sql_type in _RUN_TYPES.items()
        ),
        Column("config_id", "INTEGER", "Equal for the repeats of a configuration"),
        Column("file_id", "INTEGER", "The log; missing for result tables and periods"),
        Column("execution", "INTEGER", "With file_id, the key into executions and intervals"),
    ),
)
RUN_LABELS = Table(
    "run_labels",
    "One row per run and label",
    (
        Column("run_id", "INTEGER", "The run in resolved_runs"),
        Column("label", "VARCHAR", "The label's name"),
        Column("value", "VARCHAR", "Its value, as written"),
    ),
)
TABLES = (RESOLVED_RUNS, RUN_LABELS, PRICES)


def derived_rows(runs: Runs, inputs: Inputs) -> list[Rows]:
    facts = runs.facts.reset_index()
    labelled = [
        {"run_id": run_id, "label": name, "value": spell(value)}
        for name, column in runs.labels.items()
        for run_id, value in column.items()
        if not pd.isna(value)
    ]
    numbers = {"run_key": list(runs.numbers), "run_id": list(runs.numbers.values())}
    return [
        Rows(
            RESOLVED_RUNS,
            RESOLVED_RUNS.of_columns({n: facts[n] for n in RESOLVED_RUNS.arrow.names}),
        ),
        Rows(RUN_LABELS, RUN_LABELS.of_records(labelled)),
        Rows(RUN_NUMBERS, RUN_NUMBERS.of_columns(numbers)),
        Rows(PRICES, inputs.price_book.table),
    ]
