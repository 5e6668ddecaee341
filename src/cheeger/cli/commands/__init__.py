"""One module for each command, named after it, with a function called ``command``.

Every module here is imported to print ``--help``, so each imports the library inside its function.
"""
