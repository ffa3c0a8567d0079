"""Scoring the parts of a table on a Dask cluster, each read by a worker."""

import copy
import threading
import warnings
from typing import Any, NamedTuple

from lossary.adapters.display.tables import progress
from lossary.adapters.files.cell_labels import LateText
from lossary.adapters.files.reader import Files, Share, open_share
from lossary.adapters.files.source import NoRows
from lossary.catalog.scoring.group_stream import GroupStream
from lossary.catalog.sources.file_layout import Layout
from lossary.catalog.sources.files import FileSource
from lossary.losses.errors import InputError, LossaryWarning, Message, warn
from lossary.losses.threads import one_thread

_RECORDING = threading.Lock()  # warnings are caught for a whole process, not for a thread


class _Scored(NamedTuple):
    stream: GroupStream
    share: Share
    rows: int
    dropped: int
    warnings: list[Message]


def streamed_on(client: Any, data: FileSource) -> GroupStream:
    """What `data.streamed(GroupStream)` gives. The workers must see the files at the same paths."""
    return data.rereading(lambda: _merged(client, data))


def _merged(client: Any, data: FileSource) -> GroupStream:
    source, layout = data.source, data.layout
    assert isinstance(source, Files)
    next(source.batches(**layout.fields()))  # the first batch settles how labels are read
    whole = GroupStream(data.measures, data.options)
    empty = copy.deepcopy(whole)
    futures = [client.submit(_scored, each, layout, empty, pure=False) for each in source.shares()]
    source.rows = source.dropped = 0
    for _ in progress(range(len(futures)), total=len(futures), description=source.name):
        part = futures.pop(0).result()
        if isinstance(part, InputError):
            raise part
        source.adopt_labels(part.share)
        whole.absorb(part.stream)
        source.rows += part.rows
        source.dropped += part.dropped
        for message in part.warnings:
            warn(message)
    return whole


def _scored(share: Share, layout: Layout, empty: GroupStream) -> _Scored | InputError:
    stream, share = copy.deepcopy((empty, share))
    with _RECORDING, one_thread(), warnings.catch_warnings(record=True, action="always") as caught:
        try:
            source = open_share(share)
            for batch in source.batches(**layout.fields()):
                stream.update(layout.columns(batch))
        except LateText:
            pass  # the share's labels tell the client, which starts again
        except NoRows as error:
            if source.dropped:
                warn(f"{error} All {source.dropped:,} were dropped.")
        except InputError as error:
            return error  # raised, it would be logged as a failure of the worker
    messages = [each.message.message for each in caught if isinstance(each.message, LossaryWarning)]
    return _Scored(stream, share, source.rows, source.dropped, messages)
