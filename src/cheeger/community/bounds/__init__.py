"""Upper bounds on modularity: certificates, and the solvers that find them."""
