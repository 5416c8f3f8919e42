from tests.checkpoints.conftest import coder, play  # noqa: F401
