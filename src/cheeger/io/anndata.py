"""AnnData objects and their files: the features of the observations, or their neighbour graph."""

import io
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cheeger.core.errors import InputError
from cheeger.io.limits import check_swelling, check_vertices
from cheeger.io.matrices import well_formed

if TYPE_CHECKING:
    from cheeger.io.source import Source

_GRAPH, _COMPONENTS = "connectivities", "X_pca"


def is_anndata(source: Any) -> bool:
    """Say whether `source` is an AnnData object, without importing its library."""
    return isinstance(source, getattr(sys.modules.get("anndata"), "AnnData", ()))


def has_features(data: Any) -> bool:
    """Say whether there is anything for `features` to return."""
    return _COMPONENTS in data.obsm or (data.n_vars > 0 and data.X is not None)


def features(data: Any) -> tuple[Any, str]:
    """Return the principal components if there are any, or else `.X`, and a notice of which."""
    if not has_features(data):
        raise InputError(f'the AnnData has no features, in .X or .obsm["{_COMPONENTS}"]')
    if _COMPONENTS in data.obsm:
        return data.obsm[_COMPONENTS], f'Read the features from .obsm["{_COMPONENTS}"].'
    return data.X[:] if data.isbacked else data.X, "Read the features from .X."


def names(data: Any) -> tuple[list[str], list[str]]:
    """Return a distinct name for each observation, and a notice if they are not its own."""
    if data.obs_names.is_unique:
        return list(data.obs_names), []
    return list(map(str, range(data.n_obs))), ["Named the vertices by row, since obs_names repeat."]


def neighbours(data: Any) -> tuple[Any, list[str], list[str]]:
    """Return the matrix that ``scanpy.pp.neighbors`` leaves, the names of its rows, and notices."""
    if _GRAPH not in data.obsp:
        raise InputError(
            f'the AnnData has no graph in .obsp["{_GRAPH}"]; '
            "scanpy.pp.neighbors stores one, and cheeger.knn_graph builds one from the features"
        )
    labels, notices = names(data)
    return data.obsp[_GRAPH], labels, [f'Read the graph from .obsp["{_GRAPH}"].', *notices]


def load(source: "Source", with_features: bool) -> Any:
    """Read just the slots that are used from an ``.h5ad`` file, whose counts may be huge."""
    try:
        import h5py
        from anndata import AnnData
    except ImportError:
        raise InputError("reading .h5ad needs: pip install 'cheeger[anndata]'") from None

    on_disk = Path(source.name).is_file() and h5py.is_hdf5(source.name)
    with Path(source.name).open("rb") if on_disk else io.BytesIO(source.read()) as file:
        size = file.seek(0, io.SEEK_END)
        try:
            with h5py.File(file) as store, warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of repeated names, which get a notice
                if "obs" not in store:
                    raise InputError("this HDF5 file holds no AnnData; load its matrix in Python")
                wanted = {"obsp": _GRAPH} | ({"obsm": _COMPONENTS} if with_features else {})
                slots = {
                    group: {key: _element(store[group][key], size)}
                    for group, key in wanted.items()
                    if key in store.get(group, ())
                }
                if with_features and "obsm" not in slots and "X" in store:
                    slots["X"] = _element(store["X"], size)
                return AnnData(obs=_element(store["obs"], size), **slots)
        except InputError:
            raise
        except Exception as error:  # h5py and anndata each fail in many ways of their own
            raise InputError(f"the file is damaged, or from an old anndata ({error})") from None


def _element(stored: Any, file_bytes: int) -> Any:
    """Read an array or a group of them. HDF5 would fill in whatever size the file declares."""
    from anndata.io import read_elem

    parts = [stored]
    if hasattr(stored, "visititems"):
        stored.visititems(lambda _, part: parts.append(part))
    check_swelling(file_bytes, sum(getattr(part, "nbytes", 0) for part in parts))
    check_vertices(int(max(stored.attrs.get("shape", [0]))), file_bytes)
    return well_formed(read_elem(stored))
