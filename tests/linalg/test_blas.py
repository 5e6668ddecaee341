import numpy as np
from threadpoolctl import ThreadpoolController

import cheeger
from cheeger.linalg.blas import limited_algebra


def threads():
    return {
        library["num_threads"] for library in ThreadpoolController().select(user_api="blas").info()
    }


def test_limits_may_end_in_any_order():
    with ThreadpoolController().limit(limits=3):
        before, first, second = threads(), limited_algebra(1), limited_algebra(2)
        first.__enter__()
        second.__enter__()
        both = threads()
        first.__exit__(None, None, None)
        later = threads()
        second.__exit__(None, None, None)
        assert both <= {1}
        assert later <= {2}
        assert threads() == before


def test_a_small_eigenproblem_takes_one_thread(monkeypatch):
    seen, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: seen.append(threads()) or eigh(matrix))
    with ThreadpoolController().limit(limits=2):
        cheeger.fiedler(np.eye(60, k=1))
    assert len(seen) == 1
    assert seen[0] <= {1}
