site_name: cheeger
site_description: Where a network is weakest, how it splits and which edges it can do without
strict: true
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
markdown_extensions: [tables, pymdownx.superfences, { toc: { permalink: true } }]
validation: { omitted_files: warn, anchors: warn }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            heading_level: 3
            inherited_members: [exact, guarantee, argument]
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - Five minutes: index.md
  - Guides:
      - guides/expansion.md
      - guides/bisection.md
      - guides/masses.md
      - guides/lattice-surgery.md
      - guides/topologies.md
      - guides/strengthening.md
      - guides/communities.md
      - guides/clustering.md
      - guides/sparsifiers.md
      - guides/learning.md
      - guides/batches.md
      - guides/estimators.md
      - guides/linear-algebra.md
      - guides/networkx.md
  - Proofs:
      - guarantees.md
      - proofs/search.md
      - proofs/certificates.md
      - proofs/variants.md
      - proofs/strengthening.md
      - proofs/eigenvalues.md
      - proofs/communities.md
      - proofs/clustering.md
      - proofs/sparsifiers.md
      - proofs/learning.md
      - proofs/format.md
      - proofs/modularity-format.md
  - Reference:
      - formats.md
      - tables.md
      - api.md
      - commands.md
      - benchmarks.md
      - architecture.md
  - Papers:
      - papers/estimators.md
      - papers/communities.md
      - papers/clustering.md
      - papers/sparsifiers.md
