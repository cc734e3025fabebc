import pytest
from support.commands import as_process, in_process


@pytest.fixture
def lbs():
    """Runs `log run` in this process too. Options of `subprocess.run` ask for a process of its own."""
    return lambda *arguments, **options: (as_process if options else in_process)(*arguments, **options)
