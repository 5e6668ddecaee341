from cheeger.core.run import Run
from cheeger.linalg.hints import HINTS


def checked(certificate, problem):
    """The value that a certificate proves."""
    return certificate.check(problem, HINTS, Run()).value
