"""Every certificate and its check: all that a sceptic must read, beside `cheeger.core`.

Nothing here imports a search. Start with `bound`; each other file holds one argument.
"""
