"""Certificates for lower bounds. Each `check` shares nothing with the code that finds them."""
