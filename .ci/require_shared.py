"""A pytest plugin for CI: a test that skips for want of ../shared fails instead."""

import pytest


def _fail_if_data_is_missing(report):
    if report.skipped and isinstance(report.longrepr, tuple) and "shared" in report.longrepr[2]:
        report.outcome = "failed"
        report.longrepr = f"CI must have the reference data. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_data_is_missing((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_data_is_missing((yield))
