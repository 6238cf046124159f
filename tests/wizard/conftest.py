import pytest

from support.wizard_server import Wizard


@pytest.fixture
def wizard(tmp_path):
    """`wizard(*arguments, **options)` starts one in tmp_path."""
    started = []

    def start(*arguments, **options):
        started.append(Wizard(tmp_path, *arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture(scope="module")
def shared_wizard(tmp_path_factory):
    """One for all the tests of a module, which saves its start-up."""
    started = Wizard(tmp_path_factory.mktemp("wizard"))
    yield started
    started.stop()
