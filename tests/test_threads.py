"""Work on other threads ends with the call that started it."""

import threading

import numpy as np
import pytest

from cartlite import CARTRegressorCV
from cartlite._threads import in_turn, threads


def test_an_interrupt_leaves_no_threads():
    def interrupt(item):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt), threads(2) as run:
        run(interrupt, range(100))
    assert threading.active_count() == before


def test_a_failed_fold_stops_the_others_before_fit_returns():
    first, other_started, events = threading.Lock(), threading.Event(), []

    def scorer(model, X, y):
        if first.acquire(blocking=False):
            other_started.wait(30)
            raise RuntimeError("the first fold fails")
        other_started.set()
        try:  # stands for a long fit, which takes its tasks through the same runner
            in_turn(threading.Event().wait, [0.01] * 3000)
            events.append("finished")
        finally:
            events.append("left")

    X = np.arange(20.0)[:, None]
    with pytest.raises(RuntimeError, match="first fold"):
        CARTRegressorCV(cv=2, scoring=scorer, n_jobs=2).fit(X, X[:, 0])
    assert events == ["left"]
