import gc
import lzma
import os
import sys
from functools import cache
from pathlib import Path

import pytest
from effort import EXAMPLES
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # The offscreen platform finds no fonts there by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
os.environ.setdefault("TOKENIZERS_PARALLELISM", "true")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=EXAMPLES,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the tests import stays to the end, so looking through it for garbage would only cost time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(params=["english", "technical", "multilingual"])
def real_corpus(request):
    """The text of a full-size corpus."""
    from bpe_explorer.core.kernels.scanner import COMPILED

    folder = os.environ.get("BPE_EXPLORER_CORPORA")
    if not folder:
        pytest.skip("set BPE_EXPLORER_CORPORA to a folder of full-size corpora to run this")
    if not COMPILED:
        pytest.skip("full-size corpora need the compiled kernels")
    return _unpacked(Path(folder) / f"{request.param}.txt.xz")


@cache
def _unpacked(path):
    return lzma.decompress(path.read_bytes()).decode()


@pytest.fixture(autouse=True)
def private_caches(tmp_path, monkeypatch):
    """No test sees, or adds to, the user's own downloads."""
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken-cache"))
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "ollama"))
    monkeypatch.setattr("bpe_explorer.project.hub.caches._home", lambda: tmp_path / "models-home")


@pytest.fixture(scope="session")
def model_files(tmp_path_factory):
    from model_files import write_all

    return write_all(tmp_path_factory.mktemp("models"))


@pytest.fixture
def hub(monkeypatch):
    from mock_hub import running

    with running(monkeypatch) as server:
        yield server
