"""Tests for the plugin to judge. It should fail exactly those that are named test_fails_*."""

import logging
import threading
import unittest

import driver
import pytest

driver.start()

from buffers import buffer  # noqa: E402

cache = []


@pytest.fixture(scope="session")
def dataset():
    return buffer(1)


@pytest.fixture(scope="module")
def model():
    return {"weights": buffer(2)}


@pytest.fixture(scope="module")
def late():
    return buffer(3)


@pytest.fixture
def results():
    return []


@pytest.fixture
def borrowed_cache():
    yield cache
    cache.pop()


def test_clean():
    assert buffer(4)


def test_fails_for_a_global():
    cache.append(buffer(5))  # the global's leak


def test_fails_for_a_thread():
    thread = threading.Thread(target=lambda: cache.append(buffer(1)))
    thread.start()
    thread.join()


def test_fails_for_cudas_own_block():
    driver.leak(1 << 20)


def test_with_fixtures(dataset, model):
    assert dataset and model


def test_that_asks_for_a_fixture_itself(request):
    assert request.getfixturevalue("late")


def test_that_fills_its_own_fixture(results):
    results.append(buffer(1))


def test_that_a_fixture_cleans_up_after(borrowed_cache):
    borrowed_cache.append(buffer(1))


def test_with_garbage():
    cycle = [buffer(1)]
    cycle.append(cycle)


def test_that_logs_a_tensor():
    logging.warning("%s", buffer(1))


def test_that_expects_an_exception():
    def fail(argument):
        raise ValueError

    with pytest.raises(ValueError) as caught:
        fail(buffer(1))
    assert caught


def test_fails_by_itself():
    cache.append(buffer(1))
    raise AssertionError("its own failure")


def test_skipped():
    cache.append(buffer(1))
    pytest.skip()


@pytest.mark.limit_gpu_memory("8 MiB")
def test_at_its_limit():
    buffer(8)
    buffer(8)


@pytest.mark.limit_gpu_memory(8 << 20)
def test_fails_over_its_limit():
    assert [buffer(8), buffer(7)]  # the peak


@pytest.mark.limit_gpu_leaks("1MiB")
class TestWithAnAllowance:
    def test_within_it(self):
        cache.append(buffer(1))

    def test_fails_beyond_it(self):
        self.result = buffer(2)


@pytest.mark.limit_gpu_memory("plenty")
def test_fails_for_a_bad_size():
    pass


@pytest.mark.limit_gpu_leaks
def test_fails_for_no_size():
    pass


class Case(unittest.TestCase):
    def setUp(self):
        self.input = buffer(1)

    def test_of_unittest(self):
        self.output = buffer(1)


# As the module's last test, this is judged just before `model` is torn down.
def test_fails_for_a_wider_fixture(model):
    model["gradients"] = buffer(1)
