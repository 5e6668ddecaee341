"""``cheeger compile``."""

from cheeger.cli.output import say, status_line
from cheeger.cli.searching import Threads


def command(threads: Threads = None) -> None:
    """Compile the kernels for this machine now, so that later runs seldom wait for that.

    It takes a few minutes, on all cores. Use it in building an image, or once for a cluster whose
    machines are alike and share the folder NUMBA_CACHE_DIR.
    """
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from multiprocessing import get_context

    from cheeger.cli.workloads import WORKLOADS
    from cheeger.core.errors import InputError
    from cheeger.core.kernel_cache import folder
    from cheeger.core.tasks import thread_count

    try:
        place = folder()
    except RuntimeError:
        raise InputError("no folder can hold compiled code; name one in NUMBA_CACHE_DIR") from None
    with ProcessPoolExecutor(thread_count(threads), get_context("spawn")) as pool:
        for done, job in enumerate(as_completed(map(pool.submit, WORKLOADS)), 1):
            job.result()
            status_line(f"Compiled {done} of {len(WORKLOADS)} parts.")
    say(f"The compiled code is in {place}.")
