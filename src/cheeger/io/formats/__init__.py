"""One module for each file format.

Each has ``read(source, options)``, which yields the `Edges` of every graph in the file, and some
have ``write(file, export)``.
"""
