"""Numbering the distinct names among millions of cells, with no Python object for each cell.

Every name gets a 64-bit key. A name of up to 8 bytes is its own key, so integer ids are compared as
text and cost no more than numbers would. A longer name gets a random hash, and is then compared
with the first name that had the same one, so a collision costs a second try and merges nothing.
"""

import secrets
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cheeger.core.kernel import inline_kernel, tiered_kernel
from cheeger.core.prefetch import AHEAD, prefetch
from cheeger.core.tasks import run_tasks, task_map
from cheeger.core.types import Indices, Label
from cheeger.core.widening import wide
from cheeger.io.text.cells import Bytes, Cells, Positions, arrow_strings

_Words: TypeAlias = NDArray[np.uint64]

_WORD = 8
_ALL_BITS, _LOW_BYTE, _HALF = np.uint64(2**64 - 1), np.uint64(0xFF), np.uint64(32)
_FULLEST = 0.625  # the share of a table's slots that may be taken
_WORTH_SORTING = 50_000  # fewer names are sorted by Python


class Names(NamedTuple):
    """Cell i holds ``labels[codes[i]]``. The labels are in order of first appearance."""

    labels: Sequence[Label]
    codes: Indices
    order: Indices | None = None
    """The canonical order of the labels, if it came cheaply."""


class _Table(NamedTuple):
    """A hash table with linear probing, and the key and first cell of each code.

    Slot s is ``slots[2 * s]``, a key or 0 if free, and ``slots[2 * s + 1]``, that key's code.
    """

    slots: _Words
    keys: _Words
    first_cells: Positions
    multiplier: np.uint64
    shift: np.uint64


def number_names(cells: Cells) -> Names:
    """Give each distinct text among cells that are not empty a number."""
    while True:
        codes, keys, distinct = _number_keys(cells, np.uint64(secrets.randbits(64) | 1))
        if (keys & _LOW_BYTE).all() or _no_collision(cells, codes, distinct):
            break
    labels = distinct.texts()
    return Names(labels, codes, _order(distinct, labels) if len(labels) >= _WORTH_SORTING else None)


def _order(names: Cells, labels: list[str]) -> Indices:
    """Sort by length and then by text, which in UTF-8 is the order of the bytes."""
    sizes = names.ends - names.starts
    shared = 0
    if sizes.max() > _WORD:  # ids such as ENSP00000311447 differ only in their last word
        first, last = min(labels).encode(), max(labels).encode()
        while shared + 1 < min(len(first), len(last)) and first[shared] == last[shared]:
            shared += 1
    if sizes.max() <= shared + _WORD:
        keys, words = np.empty(len(names), np.uint64), _words(names.document.array)
        _find_keys(words, names.starts + np.uint32(shared), names.ends, np.uint64(1), keys)
        by_text = keys.byteswap().argsort()
    else:
        import pyarrow.compute as pc

        indices = pc.sort_indices(arrow_strings(*names.packed()))
        by_text = np.frombuffer(indices.buffers()[1], np.int64)
    lengths = sizes if names.document.data.isascii() else np.fromiter(map(len, labels), np.uint32)
    lengths = lengths.astype(np.min_scalar_type(lengths.max()))  # small types sort by radix
    return by_text[lengths[by_text].argsort(kind="stable")].astype(np.int32)


def _words(text: Bytes) -> _Words:
    """View the 8 bytes from each position on as one word."""
    return np.ndarray((len(text) - _WORD + 1,), "<u8", text, strides=(1,))


def _number_keys(cells: Cells, multiplier: np.uint64) -> tuple[Indices, _Words, Cells]:
    words, codes = _words(cells.document.array), np.empty(len(cells), np.int32)

    def keys_of(part: slice) -> tuple[slice, _Words]:
        keys = np.empty(len(codes[part]), np.uint64)
        _find_keys(words, cells.starts[part], cells.ends[part], multiplier, keys)
        return part, keys

    table, count, parts = _empty_table(1, multiplier), 0, list(cells.parts())
    for part, keys in task_map(keys_of, parts, None if len(parts) > 1 else 1):
        if count + len(keys) > len(table.keys):
            table, old = _empty_table(count + len(keys), multiplier), table
            _insert(table, 0, old.keys[:count], 0, np.empty(count, np.int32))
            table.first_cells[:count] = old.first_cells[:count]
        count = _insert(table, count, keys, part.start, codes[part])
    return codes, table.keys[:count], cells[table.first_cells[:count]]


def _empty_table(names: int, multiplier: np.uint64) -> _Table:
    bits = int(names / _FULLEST).bit_length()
    room, shift = int(_FULLEST * 2**bits), np.uint64(64 - bits)
    slots = np.zeros(2 * 2**bits, np.uint64)
    return _Table(slots, np.empty(room, np.uint64), np.empty(room, np.uint32), multiplier, shift)


def _no_collision(cells: Cells, codes: Indices, distinct: Cells) -> bool:
    packed, offsets = distinct.packed()  # close together, so that they stay in the cache
    names = _words(np.append(packed, np.zeros(_WORD, np.uint8))), offsets.astype(np.uint32)
    words = _words(cells.document.array)

    def agrees(part: slice) -> bool:
        return _all_equal(words, cells.starts[part], cells.ends[part], codes[part], *names)

    return all(run_tasks(agrees, cells.parts()))


@inline_kernel
def _word_before(words: _Words, at: int, end: int) -> np.uint64:
    return words[at] & (_ALL_BITS >> np.uint64(8 * max(0, at + _WORD - end)))


@inline_kernel
def _mixed(word: np.uint64, multiplier: np.uint64) -> np.uint64:
    word *= multiplier
    return (word ^ (word >> _HALF)) * multiplier


@tiered_kernel(wraps=True)
def _find_keys(
    words: _Words, starts: Positions, ends: Positions, multiplier: np.uint64, keys: _Words
) -> None:
    # Text holds no NUL, so the low byte tells a short name from the hash of a long one.
    for cell in range(len(keys)):
        start, end = wide(starts[cell]), wide(ends[cell])
        key = _word_before(words, start, end)
        if end - start > _WORD:
            for at in range(start + _WORD, end, _WORD):
                key = _mixed(key, multiplier)
                key ^= (key >> _HALF) ^ _word_before(words, at, end)
            key = _mixed(key, multiplier) & ~_LOW_BYTE
        keys[cell] = key


@tiered_kernel(wraps=True)
def _insert(table: _Table, count: int, keys: _Words, first_cell: int, codes: Indices) -> int:
    slots, _, _, multiplier, shift = table
    one, two, last = np.uint64(1), np.uint64(2), np.uint64(len(slots) - 1)
    for cell in range(len(keys)):
        if cell + AHEAD < len(keys):
            prefetch(slots, two * (_mixed(keys[cell + AHEAD], multiplier) >> shift))
        key = keys[cell]
        at = two * (_mixed(key, multiplier) >> shift)
        while slots[at] != key:
            if slots[at]:
                at = (at + two) & last
            else:
                slots[at], slots[at + one] = key, count
                table.keys[count], table.first_cells[count] = key, first_cell + cell
                count += 1
        codes[cell] = slots[at + one]
    return count


@tiered_kernel()
def _all_equal(
    words: _Words, starts: Positions, ends: Positions, codes: Indices, names: _Words, at: Positions
) -> bool:
    differences = np.uint64(0)
    for cell in range(len(codes)):
        if cell + 2 * AHEAD < len(codes):
            prefetch(at, codes[cell + 2 * AHEAD])
            prefetch(names, at[codes[cell + AHEAD]])
            prefetch(names, at[codes[cell + AHEAD] + 1])
        start, name = wide(starts[cell]), wide(at[codes[cell]])
        length = ends[cell] - start
        if at[codes[cell] + 1] - name != length:
            return False
        for step in range(0, length, _WORD):
            written = _word_before(words, start + step, start + length)
            differences |= written ^ _word_before(names, name + step, name + length)
    return not differences
