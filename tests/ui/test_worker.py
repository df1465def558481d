"""The background thread and its channels.

Nothing here depends on timing. A `Gate` holds the thread inside a job while a test lines up the others.
"""

import threading
import time
import weakref
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Progress
from bpe_explorer.project import error_log
from bpe_explorer.ui.state import worker as worker_module
from bpe_explorer.ui.state.worker import Channel, Priority, Worker

PATIENCE = 60  # seconds


class Gate:
    """A place in a job at which the thread stands still until the test opens it."""

    def __init__(self):
        self._reached = threading.Event()
        self._opened = threading.Event()

    def pass_through(self):
        self._reached.set()
        assert self._opened.wait(PATIENCE)

    def wait_until_reached(self):
        assert self._reached.wait(PATIENCE)

    def open(self):
        self._opened.set()


@pytest.fixture
def worker(qapp):
    owner = QObject()
    worker = Worker(owner)
    yield worker
    worker.close()


@pytest.fixture
def gate(worker):
    gate = Gate()
    yield gate
    gate.open()


@pytest.fixture
def settle(worker, qtbot):
    return lambda: qtbot.waitUntil(lambda: worker.idle, timeout=1000 * PATIENCE)


@pytest.fixture
def clock(monkeypatch):
    """The worker's clock, which moves only when the test moves it."""
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(worker_module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def counting(log, name, parts):
    """A job that notes each of its parts, with a pause after each."""
    for part in range(1, parts + 1):
        log.append(f"{name}{part}")
        yield None
    return name


def failing(error):
    yield None
    raise error


def ignore(_):
    pass


def hold(worker, gate):
    """Keeps the thread busy until the gate is opened."""

    def job():
        gate.pass_through()
        yield None

    Channel(worker, Priority.TYPING).submit(job(), ignore)
    gate.wait_until_reached()


def test_a_job_runs_on_another_thread_and_is_answered_on_this_one(worker, settle):
    def job():
        yield None
        return threading.get_ident()

    answers, channel = [], Channel(worker, Priority.TASK)
    channel.submit(job(), lambda ran_on: answers.append((ran_on, threading.get_ident())))
    assert channel.busy and not worker.idle
    settle()
    ((ran_on, answered_on),) = answers
    assert ran_on != answered_on == threading.get_ident()
    assert not channel.busy


def test_the_most_urgent_job_goes_first(worker, gate, settle):
    log = []
    hold(worker, gate)
    for name, priority in (("idle", Priority.IDLE), ("task", Priority.TASK), ("key", Priority.TYPING)):
        Channel(worker, priority).submit(counting(log, name, 2), ignore)
    gate.open()
    settle()
    assert log == ["key1", "key2", "task1", "task2", "idle1", "idle2"]


def test_equally_urgent_jobs_take_turns(worker, gate, settle):
    log = []
    hold(worker, gate)
    for name in "ab":
        Channel(worker, Priority.TASK).submit(counting(log, name, 3), ignore)
    gate.open()
    settle()
    assert log == ["a1", "b1", "a2", "b2", "a3", "b3"]


def test_an_urgent_job_overtakes_a_running_one_at_its_next_pause(worker, gate, settle):
    def training():
        gate.pass_through()
        return (yield from counting(log, "train", 3))

    log, answers = [], []
    Channel(worker, Priority.TASK).submit(training(), answers.append)
    gate.wait_until_reached()
    Channel(worker, Priority.TYPING).submit(counting(log, "key", 2), answers.append)
    gate.open()
    settle()
    assert log == ["train1", "key1", "key2", "train2", "train3"]
    assert answers == ["key", "train"]


def test_a_job_that_is_replaced_before_it_starts_never_runs(worker, gate, settle):
    log, answers, channel = [], [], Channel(worker, Priority.TASK)
    hold(worker, gate)
    channel.submit(counting(log, "old", 1), answers.append)
    channel.submit(counting(log, "new", 1), answers.append)
    gate.open()
    settle()
    assert (log, answers) == (["new1"], ["new"])


def test_what_a_replaced_job_has_already_sent_is_dropped(worker, gate, settle):
    def old():
        yield Progress("Working", 0.5, partial="half")
        return "old"

    def later():
        gate.pass_through()
        yield None

    heard, channel = [], Channel(worker, Priority.TASK)
    channel.submit(old(), heard.append, heard.append)
    # The less urgent job starts only when the first has ended, so both its answers are waiting by then.
    Channel(worker, Priority.IDLE).submit(later(), ignore)
    gate.wait_until_reached()
    channel.submit(counting([], "new", 1), heard.append)
    gate.open()
    settle()
    assert heard == ["new"]


def test_a_cancel_closes_the_generator_at_its_next_pause(worker, gate):
    def job():
        try:
            gate.pass_through()
            yield from counting(log, "part", 3)
        finally:
            log.append("closed")
            closed.set()

    log, answers, closed, channel = [], [], threading.Event(), Channel(worker, Priority.TASK)
    generator = job()  # held here, so that it is not closed merely by being forgotten
    channel.submit(generator, answers.append)
    gate.wait_until_reached()
    channel.cancel()
    assert worker.idle and not channel.busy
    gate.open()
    assert closed.wait(PATIENCE)
    QApplication.processEvents()
    assert (log, answers) == (["part1", "closed"], [])


def test_every_partial_result_arrives_but_plain_progress_is_thinned_out(worker, settle, clock):
    def job():
        yield Progress("first", 0.1)
        yield Progress("too soon", 0.2)
        yield Progress("partial", 0.3, partial="a")
        yield Progress("another partial", 0.4, partial="ab")
        yield None
        clock.now += 1
        yield Progress("a second later", 0.5)
        return "done"

    heard = []
    Channel(worker, Priority.TASK).submit(job(), heard.append, lambda each: heard.append(each.activity))
    settle()
    assert heard == ["first", "partial", "another partial", "a second later", "done"]


def test_a_delayed_job_waits_and_lets_less_urgent_ones_pass(worker, qtbot, settle, clock):
    log, answers = [], []
    Channel(worker, Priority.TYPING).submit(counting(log, "late", 1), answers.append, after_seconds=0.01)
    Channel(worker, Priority.IDLE).submit(counting(log, "idle", 1), answers.append)
    qtbot.waitUntil(lambda: bool(answers), timeout=1000 * PATIENCE)
    assert log == ["idle1"] and not worker.idle
    clock.now += 1
    settle()
    assert answers == ["idle", "late"]


def test_an_error_goes_to_the_jobs_own_handler_or_else_to_the_workers_signal(worker, settle):
    own, general, answers = [], [], []
    worker.failed.connect(general.append)
    Channel(worker, Priority.TASK).submit(failing(UserError("one")), answers.append, on_error=own.append)
    Channel(worker, Priority.TASK).submit(failing(UserError("two")), answers.append)
    settle()
    assert ([str(each) for each in own], [str(each) for each in general], answers) == (["one"], ["two"], [])


@pytest.mark.parametrize(
    ("error", "said", "is_logged"),
    [
        (MemoryError(), "There is not enough memory for this.", False),
        (KeyError("lost"), "Something unexpected went wrong: KeyError: 'lost'", True),
    ],
)
def test_any_other_error_becomes_a_message_and_the_thread_goes_on(
    worker, settle, monkeypatch, tmp_path, error, said, is_logged
):
    monkeypatch.setattr(error_log, "log_path", lambda: tmp_path / "errors.log")
    errors, answers = [], []
    Channel(worker, Priority.TASK).submit(failing(error), answers.append, on_error=errors.append)
    Channel(worker, Priority.IDLE).submit(counting([], "next", 1), answers.append)
    settle()
    (shown,) = errors
    assert isinstance(shown, UserError) and str(shown).startswith(said)
    assert (tmp_path / "errors.log").exists() == is_logged
    assert answers == ["next"]


def test_the_thread_keeps_nothing_of_a_finished_job_alive(worker, qtbot, settle):
    class Receiver:
        def take(self, answer):
            pass

    receiver = Receiver()
    is_alive = weakref.ref(receiver)
    Channel(worker, Priority.TASK).submit(counting([], "job", 1), receiver.take)
    del receiver
    settle()
    qtbot.waitUntil(lambda: is_alive() is None, timeout=1000 * PATIENCE)


def test_closing_drops_the_running_and_the_delayed_jobs_and_ends_the_thread(worker):
    def endless():
        try:
            started.set()
            while True:
                time.sleep(0.001)
                yield None
        finally:
            log.append("closed")

    log, answers, started = [], [], threading.Event()
    generator = endless()
    Channel(worker, Priority.TASK).submit(generator, answers.append)
    Channel(worker, Priority.TYPING).submit(counting(log, "late", 1), answers.append, after_seconds=3600)
    assert started.wait(PATIENCE)
    worker.close()
    QApplication.processEvents()
    assert worker.isFinished() and worker.idle
    assert (log, answers) == (["closed"], [])
