"""What a test needs of the machine. Something missing is a skip, or a failure if CI=true."""
import os
import shutil
import unittest


def report_missing(what):
    problem = AssertionError if os.environ.get("CI") == "true" else unittest.SkipTest
    raise problem(f"not installed: {what}")


def require(*needs):
    """Each is a command, or an absolute path."""
    for need in needs:
        if not (os.path.exists(need) if os.path.isabs(need) else shutil.which(need)):
            report_missing(need)


def require_plain_build():
    """For a test that measures costs, interrupts a computation, or brings its own sanitizer."""
    if os.environ.get("COAX_SANITIZE") == "1":
        raise unittest.SkipTest("the whole build is under a sanitizer")
