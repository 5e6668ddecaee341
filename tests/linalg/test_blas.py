import re

import numpy as np
import scipy.linalg  # noqa: F401  (so that its library is loaded)
from threadpoolctl import ThreadpoolController

import cheeger
from cheeger.linalg.blas import limited_algebra


def threads():
    """The most threads of NumPy's and SciPy's libraries. Other packages may bring their own."""
    libraries = ThreadpoolController().select(user_api="blas").info()
    ours = [each for each in libraries if re.search("numpy|scipy", each["filepath"])]
    return max(each["num_threads"] for each in ours or libraries)


def test_limits_may_end_in_any_order():
    with ThreadpoolController().limit(limits=3):
        before, first, second = threads(), limited_algebra(1), limited_algebra(2)
        first.__enter__()
        second.__enter__()
        both = threads()
        first.__exit__(None, None, None)
        later = threads()
        second.__exit__(None, None, None)
        assert (both, later, threads()) == (1, 2, before)


def test_a_small_eigenproblem_takes_one_thread(monkeypatch):
    seen, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: seen.append(threads()) or eigh(matrix))
    with ThreadpoolController().limit(limits=2):
        cheeger.fiedler(np.eye(60, k=1))
    assert seen == [1]
