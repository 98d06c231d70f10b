"""Parquet tables. A pandas index stays an index, so it is not a column."""

from typing import Any

import pyarrow as pa
from pyarrow import parquet

from shrinklab.sdk import require_memory
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.wording import dimensions


def read(request: Request) -> Contents:
    def frame() -> Any:
        with pa.OSFile(str(request.path)) as source:
            file = parquet.ParquetFile(source)
            about = file.metadata
            shape = about.num_rows, about.num_columns
            unpacked = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
            size = max(unpacked, 8 * shape[0] * shape[1])
            require_memory(3 * size, f"Reading {request.name} ({dimensions(shape)})")
            batches, rows = [], 0
            for batch in file.iter_batches(use_threads=False):
                batches.append(batch)
                rows += len(batch)
                request.progress(rows / max(shape[0], 1))
            table = pa.Table.from_batches(batches, file.schema_arrow)
        return table.to_pandas(split_blocks=True, use_threads=False)

    return Contents({"table": Variable(None, frame)})
