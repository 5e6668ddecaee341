"""A tiered kernel must do as plain Python exactly what it does compiled."""

import copy
import io
import sys
import threading
import time
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import cheeger
from cheeger.cli.demo import file_or_demo
from cheeger.core import kernel_cache
from cheeger.core.clock import CLOCK
from cheeger.core.kernel import _Kernel, kernel, tiered_kernel
from cheeger.core.kernel_interpreter import count_items, interpreting
from cheeger.expansion.search.edges import EdgeTree
from cheeger.proofs.expansion import pose
from tests.strategies import loaded_problems


def assert_same(plain, compiled):
    assert type(plain) is type(compiled)
    if isinstance(plain, tuple):
        for pair in zip(plain, compiled, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(plain, compiled, strict=True)


@pytest.fixture
def compared(monkeypatch):
    """Run each small call of a tiered kernel both ways, and gather the kernels compared."""
    call, kernels = _Kernel.__call__, set()

    def both_ways(tiered, *arguments):
        if not tiered.interpreter or count_items(*arguments) > 30_000:
            return call(tiered, *arguments)
        assert threading.current_thread() is threading.main_thread()  # tasks share their arrays
        copies = copy.deepcopy(arguments)
        result = call(tiered, *arguments)
        assert_same((tiered.interpreter(*copies), copies), (result, arguments))
        kernels.add(tiered)
        return result

    monkeypatch.setattr(_Kernel, "__call__", both_ways)
    return kernels


def test_every_tiered_kernel_is_compared_on_an_analysis_and_an_awkward_table(compared):
    cheeger.analyze(cheeger.read(file_or_demo(None, True)), time_limit=None, threads=1)
    table = '# a "note\nfrom,to,note\n"a ""long"" name", Åland ,"x,\ny"\nb,"Åland"\n,,\n'
    assert cheeger.read(io.StringIO(table), header=True, weight=None).n_edges == 2
    modules = [module for name, module in sys.modules.items() if name.startswith("cheeger.")]
    kernels = {v for module in modules for v in vars(module).values() if isinstance(v, _Kernel)}
    assert [k.__name__ for k in kernels - compared if k.interpreter] == []


@settings(max_examples=settings().max_examples // 3)
@given(problem=loaded_problems())
def test_searches_agree_whatever_the_weights_and_masses(compared, problem):
    graph, terminals, masses = problem
    for measure in ("edge", "conductance", "vertex"):
        cheeger.constant(nx.compose(graph, nx.path_graph(graph)), measure, terminals, threads=1)
    cheeger.constant(graph, terminals=terminals, masses=masses, threads=1)


@kernel
def double(x):
    return 2 * x


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Make the same kernel anew at each call, as another process would."""
    monkeypatch.setattr(kernel_cache, "folder", lambda: tmp_path)

    def new():
        @tiered_kernel(lambda steps: steps)
        def twice(steps):
            return double(steps)

        return twice

    return new


def test_a_kernel_is_interpreted_until_it_has_used_its_steps_and_stored_code_comes_first(
    new_kernel,
):
    first, second = new_kernel(), new_kernel()
    with interpreting():
        assert (first(60_000), len(first.overloads)) == (120_000, 0)
        assert (first(60_000), len(first.overloads)) == (120_000, 1)
        assert (second(1), len(second.overloads)) == (2, 1)


@tiered_kernel()
def count_and_scale(calls, values, factor, divisor):
    calls[0] += 1
    return values[0] * factor + 1 / divisor


@pytest.mark.parametrize(
    ("factor", "divisor", "expected"),
    [(2, 1.0, 17), (2**29, 1.0, 2**32 + 1), (2**40, 1.0, 2**43 + 1), (2, 0.0, np.inf)],
    ids=["plain", "product overflows", "factor overflows", "division by zero"],
)
def test_where_python_would_differ_the_call_is_undone_and_compiled(factor, divisor, expected):
    calls = np.zeros(1)
    result = count_and_scale.interpreter(calls, np.array([8], np.int32), factor, divisor)
    assert (result, calls[0]) == (expected, 1)


def test_a_program_always_gets_compiled_code(new_kernel):
    twice = new_kernel()
    assert (twice(1), len(twice.overloads)) == (2, 1)


def test_only_compiled_callees_count_toward_a_time_limit():
    def ticks():
        before = CLOCK.now()
        time.sleep(0.002)
        return CLOCK.now() > before

    scope = {"plain": ticks, "fast": lambda: ticks()}
    caller = tiered_kernel(compiled=(scope["fast"],))(eval("lambda: (plain(), fast())", scope))
    assert (*caller.interpreter(), ticks()) == (False, True, True)


def test_searches_agree_where_32_bits_would_overflow(compared):
    graph = nx.compose(nx.gnp_random_graph(10, 0.7, seed=0), nx.path_graph(10))
    rows = np.vstack([nx.incidence_matrix(graph).T.toarray(), np.arange(10) < 4])
    cheeger.constant(cheeger.CheckMatrix(rows), "conductance", threads=1)
    cycle = pose(cheeger.as_graph(nx.cycle_graph(6)), "edge")
    tiny = Fraction(1, 10**12)
    assert (EdgeTree(cycle, tiny).target(tiny, None).limits <= 1).all()
