from hypothesis import settings

# The same examples on every run, and no deadline: a first call may have to compile.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--record-golden", action="store_true", help="rewrite tests/golden/expected.json")
