"""A saved reply of VictoriaMetrics' export API, in either of its encodings."""

from collections.abc import Iterator
from itertools import chain

from benchbook.errors import BenchbookError
from benchbook.readers import lines
from benchbook.readers.chunks import as_stream, chunks_of
from benchbook.readers.monitoring import export_lines, native
from benchbook.readers.monitoring.catalogue import Catalogue
from benchbook.readers.source import Format, Head, Rows, Source


def recognises(head: Head) -> bool:
    return export_lines.starts_export(head.text) or native.starts_native(head.data)


def read(source: Source) -> Iterator[Rows]:
    catalogue = Catalogue()
    start = source.stream.read(lines.BLOCK_BYTES)
    chunks = chain([start], chunks_of(source.stream))
    if native.starts_native(start):
        yield from native.read(chunks, catalogue, source.lose)
    else:
        text = map(str.encode, lines.text_chunks(Source(as_stream(chunks))))
        yield from export_lines.read(text, catalogue, source.lose, numbered=True)
    if not catalogue.samples:
        if source.losses:
            raise BenchbookError(
                "it holds no whole series", "Export it again; `jq -c` undoes pretty-printing."
            )
        source.notes.append("The export is empty: nothing matched in its time range.")


FORMAT = Format("vm-export", recognises, read)
