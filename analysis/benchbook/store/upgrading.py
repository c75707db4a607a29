"""Makes a store of another release fit for use, when it comes without its raw files."""

from collections.abc import Callable
from pathlib import Path

from benchbook.redaction import Redactor, redact, redact_path
from benchbook.store import access, engine, location, swapping
from benchbook.store.inputs import Document, parsing_digest

_PATH_COLUMNS = ("path", "disk_path", "ignored_by")


def upgraded(store: Path, redactor: Redactor, hide: Callable[[Document], Document]) -> Path:
    """The store itself, or a scratch copy with all of today's columns and without secrets."""
    if access.read_meta(store).get("parsing_digest") == parsing_digest():
        return store
    held = access.read_documents(store)
    documents = [hide(each) for each in held]
    with access.connect(store) as connection:
        hiding, adding = _hiding(connection, redactor), _adding(connection)
    has_secrets = hiding or documents != held
    if not has_secrets and not adding:
        return store
    copy = swapping.scratch_place(store)
    draft = location.beside(copy, "draft") if has_secrets else copy
    swapping.copy_for_writing(store, draft)
    with engine.start(storage_compatibility_version=engine.STORAGE_VERSION) as connection:
        engine.attach(connection, draft)
        for statement in (*hiding, *adding):
            connection.execute(statement)
        if has_secrets:
            engine.write_documents(connection, documents)
            # The old text would linger in freed blocks.
            engine.copy_afresh(connection, copy)
    location.beside(copy, "draft").unlink(missing_ok=True)
    return copy


def _adding(connection: access.Connection) -> list[str]:
    """The statements that add the tables and columns that it lacks, all empty."""
    # Imported here, since it brings in every reader.
    from benchbook.store.parsing import TABLES

    present = connection.execute(f"""
        SELECT table_name, list(column_name) FROM duckdb_columns()
        WHERE database_name = '{engine.CATALOG}' AND schema_name = 'main' GROUP BY table_name
    """).fetchall()
    columns = dict(present)
    return [engine.creating(table) for table in TABLES if table.name not in columns] + [
        f"ALTER TABLE {engine.stored(table.name)} ADD {engine.identifier(each.name)} {each.type}"
        for table in TABLES
        for each in table.columns
        if table.name in columns and each.name not in columns[table.name]
    ]


def _hiding(connection: access.Connection, redactor: Redactor) -> list[str]:
    """An UPDATE for each text that holds a secret."""
    # What a text is judged by: its label, its key, or its column's name.
    named_by = {("run_labels", "value"): "label", ("meta", "value"): "key"}
    columns = connection.execute(f"""
        SELECT table_name, column_name
        FROM duckdb_columns() JOIN duckdb_tables() USING (database_name, schema_name, table_name)
        WHERE database_name = '{engine.CATALOG}' AND schema_name = 'main' AND data_type = 'VARCHAR'
        ORDER BY table_name <> 'files', table_name, column_index
    """).fetchall()
    statements = []
    for table, column in columns:
        source, text = engine.stored(table), engine.identifier(column)
        name = named_by.get((table, column)) or engine.literal(column)
        sql = f"SELECT DISTINCT {name}, {text} FROM {source} WHERE {text} IS NOT NULL ORDER BY 2"
        for its_name, old in connection.execute(sql).fetchall():
            if table == "run_labels":
                new = redactor.value(its_name, old)
            elif table == "meta":
                new = redact_path(old) if its_name in ("name", "ignore") else old
            else:
                new = redactor.path(old) if column in _PATH_COLUMNS else redact(old)
            if new != old:
                statements.append(
                    f"UPDATE {source} SET {text} = {engine.literal(new)} WHERE {text} ="
                    f" {engine.literal(old)} AND {name} = {engine.literal(its_name)}"
                )
    return statements
