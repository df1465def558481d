import hashlib
import os
import shutil
import threading
from pathlib import Path

import pytest

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.hub.address import Address
from bpe_explorer.project.hub.catalogue import find_local
from bpe_explorer.project.hub.download import download, files_to_fetch


def names_found(*folders):
    return [each.name for each in finish(find_local(list(folders)))]


def test_only_the_tokenizers_files_are_fetched_and_only_once(hub):
    path = finish(download("https://huggingface.co/lab/small/tree/main"))
    assert sorted(each.name for each in path.parent.iterdir()) == ["tokenizer.json", "tokenizer_config.json"]
    project = finish(open_project(path))
    assert (project.name, project.tokenizer.details.config) == ("lab/small", {"bos_token": "<s>"})
    hub.asked.clear()
    assert (finish(download("lab/small")), names_found(), hub.asked) == (path, ["lab/small"], [])


@pytest.mark.parametrize(
    ("listed", "fetched"),
    [
        ("config.json merges.txt vocab.json a.bin", "config.json merges.txt vocab.json"),
        ("config.json spiece.model onnx/tokenizer.json", "config.json spiece.model"),
        ("vocab.txt tokenizer/vocab.json", "vocab.txt"),
        ("tokenizer/vocab.json tokenizer/merges.txt", "tokenizer/merges.txt tokenizer/vocab.json"),
    ],
)
def test_a_model_without_a_tokenizer_json(listed, fetched):
    assert files_to_fetch(listed.split(), Address("lab/small")) == fetched.split()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("lab/gated", "is gated"),
        ("lab/nothing", "no model named lab/nothing"),
        ("lab/weights", "has no tokenizer files"),
        ("../lab/small", "not a name on the hub"),
    ],
)
def test_each_failure_has_its_own_message(name, cause, hub):
    with pytest.raises(UserError, match=cause):
        finish(download(name))
    assert names_found() == []


def test_offline_is_said_to_be_offline(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(UserError, match="seems to be offline"):
        finish(download("lab/small"))


def test_a_cancelled_download_stops_and_leaves_no_tokenizer(hub):
    job = download("lab/slow")
    assert 0 < next(each.fraction for each in job if each.fraction) < 1
    (transfer,) = (thread for thread in threading.enumerate() if getattr(thread, "progress", None))
    job.close()
    hub.go_on.set()
    transfer.join(60)
    assert (transfer.is_alive(), names_found()) == (False, [])


def test_tiktokens_cache_and_a_named_folder_are_listed(model_files):
    (cache := Path(os.environ["TIKTOKEN_CACHE_DIR"])).mkdir()
    address = b"https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken"
    shutil.copy(model_files["ranks"], cache / hashlib.sha1(address).hexdigest())
    (cache / "other").write_text("Something else.")
    assert names_found() == ["cl100k_base"]
    found = names_found(model_files["gguf"].parent)
    assert len(found) == len(model_files) + 1
    assert {"bert", "bytes.gguf", "llama.gguf", "pair/vocab.json", "unigram/spiece.model"} < set(found)
