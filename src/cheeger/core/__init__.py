"""What every layer shares: the graph, results, budgets, the task map, errors and kernels."""
