import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# An unexpected error in a command fails its test with a traceback, not just with an exit status.
os.environ["CLINREX_DEBUG"] = "1"


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return no_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return no_skip_in_ci((yield))


def no_skip_in_ci(report):
    """CI installs all that the tests need, so a skip there would hide a missing step."""
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may skip when CI is set. {report.longrepr[-1]}"
    return report
