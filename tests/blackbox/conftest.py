import pytest

pytest.register_assert_rewrite("harness")

from harness import Lab, is_running  # noqa: E402


@pytest.fixture
def lab(tmp_path):
    """Whatever a test looks at, no rule of a driver is broken and no worker is left behind."""
    lab = Lab(tmp_path)
    yield lab
    assert lab.log("violation") == []
    assert [path.read_text() for path in tmp_path.glob("sanitizer.*")] == []
    assert not any(map(is_running, lab.hung()))
