"""Random numbers inside a kernel, from Knuth's linear congruential generator on 62 bits."""

from cheeger.core.kernel import inline_kernel


@inline_kernel
def next_random(state: int) -> int:
    """Return the next state. Its high bits are the most random."""
    return (state * 6364136223846793005 + 1442695040888963407) & (2**62 - 1)
