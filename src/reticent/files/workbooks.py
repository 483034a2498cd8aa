"""The cells of an Excel workbook, sheet by sheet. Only cells that hold something are visited."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, NamedTuple

from reticent.core import limits
from reticent.core.extras import needs_extra
from reticent.errors import InvalidInput, LimitExceeded, ReticentError
from reticent.files import archives
from reticent.files.source import Source

Value = str | int | float | bool | datetime | date | time | timedelta
# Both the old .xls and an encrypted .xlsx are OLE containers.
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


class Font(NamedTuple):
    bold: bool = False
    struck: bool = False
    position: str | None = None


class SheetCell(NamedTuple):
    """`runs` has the parts of a text in several fonts. A formula that was never calculated is its own text."""

    value: Value
    number_format: str = "General"
    font: Font = Font()
    runs: tuple[tuple[str, Font], ...] = ()
    is_uncalculated: bool = False


SheetRows = Iterator[tuple[int, dict[int, SheetCell]]]


@dataclass
class Sheet:
    """Rows count from 1, and columns from 0. The fields after `rows` are complete once it has been read."""

    name: str
    is_hidden: bool
    rows: SheetRows = field(init=False)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[range] = field(default_factory=list)
    merged: list[tuple[range, range]] = field(default_factory=list)


def is_workbook(source: Source) -> bool:
    """Whether it is to be read, or refused, as a workbook rather than as text."""
    return archives.is_zip(source) or source.head(8) == OLE


def sheets(source: Source) -> Iterator[Sheet]:
    """Read a sheet's rows before taking the next."""
    limit = max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION_RATIO * source.file.seek(0, io.SEEK_END))
    size = 0

    def within_limit(rows: SheetRows) -> SheetRows:
        nonlocal size
        with _refusing_damage():
            for number, cells in rows:
                # A text is stored once however many cells show it, and empty cells are not stored.
                size += max(cells) + sum(
                    len(one.value) for one in cells.values() if isinstance(one.value, str)
                )
                if size > limit:
                    raise LimitExceeded(
                        f"Its cells expand to more than {limit // 2**20:,} MB, the limit for a file of its size. "
                        "Remove repeated texts, or split it."
                    )
                yield number, cells

    with _refusing_damage():
        for sheet in _xls_sheets(source) if source.head(8) == OLE else _xlsx_sheets(source):
            sheet.rows = within_limit(row for row in sheet.rows if row[1])
            yield sheet


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (ReticentError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 (these libraries have no error of their own for a damaged part)
        raise InvalidInput(
            f"It is damaged, or is not an Excel workbook ({error}). Save it again as .xlsx."
        ) from None


def _xlsx_sheets(source: Source) -> Iterator[Sheet]:
    with needs_extra("documents", "Reading Excel"):
        import openpyxl
    archives.check_archive(source)
    with warnings.catch_warnings():
        # They are about styles and extensions that saving would lose.
        warnings.filterwarnings("ignore", module="openpyxl")
        book = openpyxl.load_workbook(source.rewind(), read_only=True, keep_links=False, rich_text=True)
    for original in book.worksheets:
        sheet = Sheet(original.title, original.sheet_state != "visible")
        sheet.rows = _xlsx_rows(original, sheet)
        yield sheet


def _xlsx_rows(original: Any, sheet: Sheet) -> SheetRows:
    """openpyxl's public readers make every empty cell, and its streaming one omits merged and hidden ranges."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell: Any = super().parse_cell(element)
            if cell["value"] is None and element.get("t") != "str" and element.find(_MAIN + "f") is not None:
                formula = self.parse_formula(element)  # type: ignore[no-untyped-call]
                cell.update(value=getattr(formula, "text", formula), data_type="f")
            return cell

    @cache
    def style(style_id: int) -> tuple[str, Font]:
        cell: Any = ReadOnlyCell(original, 1, 1, None, style_id=style_id)
        try:
            return cell.number_format, font(cell.font)
        except IndexError:
            return "General", Font()

    def font(found: Any) -> Font:
        return Font(bool(found.b), bool(found.strike), found.vertAlign)

    def to_cell(cell: dict[str, Any]) -> SheetCell:
        number_format, own = style(cell["style_id"] or 0)
        parts = cell["value"] if isinstance(cell["value"], list | tuple) else ()
        runs = tuple((str(part), own if isinstance(part, str) else font(part.font)) for part in parts)
        value = "".join(text for text, _ in runs) if parts else cell["value"]
        return SheetCell(_value(value, number_format), number_format, own, runs, cell["data_type"] == "f")

    book = original.parent
    with original._get_source() as xml:
        options = (True, book.epoch, book._date_formats, book._timedelta_formats, True)
        parser: Any = Parser(xml, original._shared_strings, *options)
        for number, cells in parser.parse():
            if _is_hidden(parser.row_dimensions.pop(str(number), {})):
                sheet.hidden_rows.add(number)
            yield (
                number,
                {cell["column"] - 1: to_cell(cell) for cell in cells if cell["value"] not in (None, "")},
            )
    columns = filter(_is_hidden, parser.column_dimensions.values())
    sheet.hidden_columns = [range(int(one["min"]) - 1, int(one.get("max", one["min"]))) for one in columns]
    for area in parser.merged_cells.mergeCell if parser.merged_cells else ():
        sheet.merged.append((range(area.min_row, area.max_row + 1), range(area.min_col - 1, area.max_col)))


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("hidden") in ("1", "true")


def _xls_sheets(source: Source) -> Iterator[Sheet]:
    with needs_extra("documents", "Reading Excel"):
        import xlrd
    try:
        book = xlrd.open_workbook(
            file_contents=source.rewind().read(),
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
    except Exception:  # noqa: BLE001 (xlrd takes an encrypted .xlsx for a damaged .xls)
        raise InvalidInput("It is encrypted or damaged. Save a copy as .xlsx, without a password.") from None

    @cache
    def font(index: int) -> Font:
        found = book.font_list[index]
        position = {1: "superscript", 2: "subscript"}.get(found.escapement)
        return Font(found.weight >= 700, bool(found.struck_out), position)

    def to_cell(cell: Any, changes: list[tuple[int, int]]) -> SheetCell:
        style, value = book.xf_list[cell.xf_index], cell.value
        number_format = getattr(book.format_map.get(style.format_key), "format_str", None) or "General"
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = serial_date(value, number_format, book.datemode)
        elif cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            value = xlrd.error_text_from_code[value] if cell.ctype == xlrd.XL_CELL_ERROR else bool(value)
        runs = _runs(value, [(0, style.font_index), *changes], font) if changes else ()
        return SheetCell(_value(value, number_format), number_format, font(style.font_index), tuple(runs))

    def rows(original: Any) -> SheetRows:
        changes = original.rich_text_runlist_map
        for down, row in enumerate(original.get_rows()):
            found = ((at, cell) for at, cell in enumerate(row) if cell.value != "")
            yield down + 1, {at: to_cell(cell, changes.get((down, at), [])) for at, cell in found}

    for index in range(book.nsheets):
        original = book.sheet_by_index(index)
        sheet = Sheet(
            original.name,
            bool(original.visibility),
            {down + 1 for down, row in original.rowinfo_map.items() if row.hidden},
            [range(at, at + 1) for at, column in original.colinfo_map.items() if column.hidden],
            [(range(top + 1, end + 1), range(*across)) for top, end, *across in original.merged_cells],
        )
        sheet.rows = rows(original)
        yield sheet
        book.unload_sheet(index)


def _runs(
    text: str, starts: list[tuple[int, int]], font: Callable[[int], Font]
) -> Iterable[tuple[str, Font]]:
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return ((text[start:end], font(index)) for (start, index), end in zip(starts, ends, strict=True))


def serial_date(serial: float, number_format: str, is_1904: bool = False) -> Any:
    """Return the date, time or duration that a number stands for, if its format is for one."""
    from openpyxl.styles.numbers import is_date_format, is_timedelta_format
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    if not is_date_format(number_format):
        return serial
    try:
        return from_excel(serial, MAC_EPOCH if is_1904 else WINDOWS_EPOCH, is_timedelta_format(number_format))
    except (OverflowError, ValueError):
        return "#VALUE!"


def _value(value: Any, number_format: str) -> Value:
    if isinstance(value, datetime) and value.time() == time() and "h" not in number_format.lower():
        return value.date()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, str):
        return value.replace("_x000D_\n", "\n").replace("\r\n", "\n")
    return value if isinstance(value, Value) else ""
