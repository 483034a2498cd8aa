"""The cells of an Excel workbook, sheet by sheet."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from typing import Any

from reticent.core.extras import needs_extra
from reticent.errors import InvalidInput, ReticentError
from reticent.files import archives
from reticent.files.source import Source

_Value = str | int | float | bool | datetime | date | time
# Both the old .xls and an encrypted .xlsx are OLE containers.
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def is_workbook(source: Source) -> bool:
    """Whether it is to be read, or refused, as a workbook rather than as text."""
    return archives.is_zip(source) or source.head(8) == _OLE


def sheets(source: Source) -> Iterator[tuple[str, Iterator[list[_Value]]]]:
    """Yield each sheet's name and all its rows. An empty cell is "", and a formula never calculated is its text."""
    if source.head(8) == _OLE:
        raise InvalidInput(
            "It is encrypted, or in Excel's old .xls format. Save a copy as .xlsx, without a password."
        )
    archives.check_archive(source)
    # openpyxl gives either formulas or their results, so the first formula starts a second reading.
    calculated = cache(partial(_load_workbook, source, results=True))

    def rows(sheet: Any) -> Iterator[list[_Value]]:
        results = None
        with _refusing_damage():
            for number, cells in enumerate(_cells(sheet)):
                if not any(cell.data_type == "f" for cell in cells):
                    yield [_value(cell) for cell in cells]
                    continue
                results = results or enumerate(_cells(calculated()[sheet.title]))
                values = next(row for index, row in results if index == number)
                yield [_value(_result(*pair)) for pair in zip(cells, values, strict=True)]

    for sheet in _load_workbook(source, results=False).worksheets:
        yield sheet.title, rows(sheet)


def _load_workbook(source: Source, *, results: bool) -> Any:
    with needs_extra("documents", "Reading Excel"):
        import openpyxl
    with _refusing_damage(), warnings.catch_warnings():
        # They are about styles and extensions that saving would lose.
        warnings.filterwarnings("ignore", module="openpyxl")
        return openpyxl.load_workbook(source.rewind(), read_only=True, data_only=results, keep_links=False)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (ReticentError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 (openpyxl has no error of its own for a damaged part)
        raise InvalidInput(
            f"It is damaged, or is not an Excel workbook ({error}). Save it again as .xlsx."
        ) from None


def _cells(sheet: Any) -> Any:
    # Many writers declare a wrong size, at which openpyxl would stop.
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _result(formula: Any, result: Any) -> Any:
    return formula if result.value is None and result.data_type != "str" else result


def _value(cell: Any) -> _Value:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        return value.date()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, str):
        return value.replace("_x000D_\n", "\n").replace("\r\n", "\n")
    if isinstance(value, timedelta):
        return str(value)
    # What remains is an array formula, or nothing.
    return value if isinstance(value, _Value) else getattr(value, "text", None) or ""
