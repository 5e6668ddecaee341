"""A sheet of a workbook as text, so that one set of rules reads every table."""

import csv
import io
import re
import zipfile
import zlib

from cheeger.core.errors import InputError
from cheeger.core.text import listed, printable
from cheeger.io.limits import MAX_BYTES, check_swelling
from cheeger.io.roles import cell_text
from cheeger.io.source import Source
from cheeger.io.text.layout import MOST_TITLES, IsHeader

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_BYTES_A_CELL = 32
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


def sheet_text(source: Source, is_header: IsHeader, notices: list[str]) -> bytearray:
    """Return as TSV the sheet that is named, or else the only one with cells or with a header."""
    sheets = _sheets(source)
    chosen = [name for name in sheets if name.casefold() == (source.sheet or name).casefold()]
    if len(chosen) > 1:
        tops = {name: sheets[name][:MOST_TITLES] for name in chosen}
        chosen = [name for name, top in tops.items() if any(is_header(row, []) for row in top)]
    if not sheets:
        raise InputError("the workbook is empty")
    if len(chosen) != 1:
        example = printable(f"{source.name.partition('#')[0]}#{next(iter(sheets))}")
        raise InputError(f"choose one of the sheets {listed(sheets)}, as in '{example}'")
    rows = sheets.pop(chosen[0])
    if sheets and source.sheet is None:
        notices.append(f"Read the sheet {printable(chosen[0])}, and left {listed(sheets)} unused.")
    csv.writer(text := io.StringIO(), delimiter="\t").writerows(rows)
    return bytearray(text.getvalue().encode())


def _sheets(source: Source) -> dict[str, list[list[str]]]:
    """Return the cells of each sheet that has any."""
    try:
        from python_calamine import CalamineError, load_workbook
    except ImportError:
        raise InputError("a workbook needs the extra: pip install 'cheeger[excel]'") from None
    file = io.BytesIO(content := source.read())
    try:
        if content.startswith(b"PK"):
            _check_size(zipfile.ZipFile(file), len(content))
        file.seek(0)
        book, sheets = load_workbook(file), {}
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            # An error such as #N/A comes as an object with that value.
            if rows := sheet.to_python(skip_empty_area=False, preserve_errors=True):
                sheets[name] = [[cell_text(getattr(c, "value", c)) for c in row] for row in rows]
    except InputError:
        raise
    except (CalamineError, *_DAMAGE) as error:
        raise InputError(f"the workbook is damaged, cut short or locked ({error})") from None
    return sheets


def _check_size(archive: zipfile.ZipFile, size: int) -> None:
    """Refuse what would not fit in memory: Calamine stores every cell up to the last one."""
    check_swelling(size, sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if "worksheets/" in name and (last := _LAST_CELL.search(archive.open(name).read(4096))):
            width = sum(26**at * (letter - 64) for at, letter in enumerate(reversed(last[1])))
            if width * int(last[2]) * _BYTES_A_CELL > MAX_BYTES:
                cell = (last[1] + last[2]).decode()
                raise InputError(f"a sheet reaches to {cell}, past the limit; delete stray cells")
