import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cheeger import as_graph
from cheeger.linalg.diffusion import RandomWalk
from tests.strategies import graphs


def transition_matrix(graph, lazy):
    adjacency = nx.to_numpy_array(graph)
    adjacency += np.diag(adjacency.diagonal() + (adjacency.sum(1) == 0))
    matrix = adjacency / adjacency.sum(0)
    return (matrix + np.eye(len(matrix))) / 2 if lazy else matrix


@given(graphs(), st.booleans(), st.integers(0, 5), st.sampled_from([(), (1,), (3,), (19,)]))
def test_steps_are_powers_of_the_transition_matrix(graph, lazy, steps, columns):
    ours = as_graph(graph)
    walk = RandomWalk(ours.csr, ours.degrees, lazy)
    power = np.linalg.matrix_power(transition_matrix(graph, lazy), steps)
    start = np.random.default_rng(0).random((len(graph), *columns))
    np.testing.assert_allclose(walk.spread(start, steps), power @ start, atol=1e-12)
    np.testing.assert_allclose(walk.average(start, steps), power.T @ start, atol=1e-12)
