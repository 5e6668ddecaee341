"""The plain exhaustive searches, in integers. They share no code with the tuned ones."""
