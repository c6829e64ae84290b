"""Every row of the benchmark, with the ratio that it must reach and the one that it aims for."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

from . import data, matches
from .data import Table, continuous
from .matches import fit
from .measure import Match, Workload

TASKS = {"gini": 2, "squared": 0}  # the number of classes
DEPTHS = {"full": None, "depth8": 8}
SMALL = ("iris", "wine", "breast_cancer", "diabetes", "digits")
SMALL_MEAN_MUST, SMALL_MEAN_AIM = 1.5, 3
MILLION = 1_000_000

regression = partial(continuous, classes=0)


def _row(
    name: str,
    targets: tuple[float, ...],
    match: Callable[..., Match],
    table: Callable[[], Table],
    opt_in: bool = False,
    **options: Any,
) -> Workload:
    return Workload(name, lambda: match(table(), **options), *targets, opt_in=opt_in)


def _continuous() -> Iterator[Workload]:
    for task, depth, bits in product(TASKS, DEPTHS, (64, 32)):
        table = partial(continuous, classes=TASKS[task], dtype=f"float{bits}")
        targets = (8, 15) if task == "gini" else (5, 10)
        yield _row(f"fit-{task}-{depth}-f{bits}", targets, fit, table, max_depth=DEPTHS[depth])
    yield _row("fit-entropy", (4, 8), fit, continuous, criterion="entropy")
    yield _row("fit-10-classes", (4, 8), fit, partial(continuous, classes=10))
    yield _row("fit-weights", (4, 8), fit, data.weighted)
    yield _row("fit-nan", (4, 8), fit, data.with_gaps)
    for task, depth in product(TASKS, (8, 20)):
        table = partial(continuous, classes=TASKS[task])
        name = f"xgboost-{task}-depth{depth}-jobs2"
        yield _row(name, (2, 4), matches.fit_on_two_threads, table, max_depth=depth)
    yield _row("fit-million", (8, 15), fit, partial(continuous, MILLION))


def _shapes() -> Iterator[Workload]:
    for values, task in product((2, 10), TASKS):
        table = partial(data.few_valued, values, TASKS[task])
        yield _row(f"shape-{values}-values-{task}", (2.5, 5), fit, table)
    yield _row("shape-wide", (3, 6), fit, partial(continuous, 1_000, 5_000))
    yield _row("shape-100-classes", (3, 6), fit, partial(continuous, 50_000, classes=100))
    for depth, max_depth in {"full": None, "depth30": 30}.items():
        yield _row(f"shape-sparse-{depth}", (1, 3), fit, data.mostly_zero, max_depth=max_depth)
    yield _row("shape-chain-4000", (), fit, partial(data.chain, 4_000))
    table, match = partial(data.chain, 500, 200_000), matches.fit_chain_beside_finished_rows
    yield _row("shape-chain-finished-rows", (1 / 3,), match, table, depth=500)
    for name in SMALL:
        yield _row(f"small-{name}", (0.7, 1), fit, partial(data.small, name))
    for name in data.REAL:
        yield _row(f"onehot-{name}", (2, 5), fit, partial(data.real, name, one_hot=True))
    for name in data.REAL:
        if name not in data.ALL_NUMERIC:
            table = partial(data.real, name, one_hot=False)
            yield _row(f"native-{name}", (2, 5), matches.fit_native, table)


def _options() -> Iterator[Workload]:
    yield _row("option-poisson", (2, 5), fit, data.counts, criterion="poisson")
    for task, classes in TASKS.items():
        yield _row(f"option-5-outputs-{task}", (2, 5), fit, partial(data.five_outputs, classes))
    yield _row("option-64-leaves", (2, 5), fit, continuous, max_leaf_nodes=64)
    yield _row("option-monotonic", (2, 5), fit, regression, monotonic_cst=[1] + [0] * 19)
    yield _row("option-absolute", (1, 3), fit, regression, criterion="absolute_error")
    yield _row("option-sqrt", (1, 3), fit, continuous, max_features="sqrt")
    wide = partial(continuous, 5_000, 2_000)
    yield _row("option-sqrt-wide", (1, 3), fit, wide, max_features="sqrt")
    yield _row("option-sqrt-nan", (1, 3), fit, data.with_gaps, max_features="sqrt")
    diamonds = partial(data.real, "diamonds", one_hot=True)
    yield _row("option-sqrt-diamonds", (1, 3), fit, diamonds, max_features="sqrt")
    yield _row("option-random", (), fit, continuous, splitter="random")


def _pruning() -> Iterator[Workload]:
    yield _row("prune-path", (30, 80), matches.pruning_path, partial(regression, 50_000, 10))
    for task, classes in TASKS.items():
        table = partial(continuous, classes=classes)
        yield _row(f"prune-grid-{task}", (5, 12), matches.grid_search, partial(table, 10_000))
        yield _row(f"prune-cv-{task}", (200, 1000), matches.built_in_search, partial(table, 10_000))
        yield _row(f"prune-rpart-{task}", (2.5, 6), matches.search_like_rpart, table)


def _predicting() -> Iterator[Workload]:
    row = partial(_row, match=matches.predict, table=continuous, method="predict")
    methods = {"class": "predict", "proba": "predict_proba", "apply": "apply"}
    for method, depth, jobs in product(methods, DEPTHS, (1, 2)):
        yield row(
            f"predict-{method}-{depth}-jobs{jobs}",
            (1, 2) if jobs == 1 else (1.5, 3),
            method=methods[method],
            rows=MILLION,
            max_depth=DEPTHS[depth],
            n_jobs=jobs,
        )
    yield row("predict-value-full", (1, 2), table=regression, rows=MILLION)
    yield row("predict-one-array", (4, 10), rows=1)
    yield row("predict-one-frame", (2, 5), rows=1, frame=True)
    for depth, max_depth in DEPTHS.items():
        yield row(f"predict-1000-{depth}", (0.7, 1.5), rows=1_000, max_depth=max_depth)
    yield row("predict-path", (0.7, 1.5), method="decision_path", rows=100_000)
    yield row("predict-sparse", (), table=data.mostly_zero, rows=20_000, max_depth=100)


def _exports() -> Iterator[Workload]:
    for output, leaves in product(("text", "rules", "sql", "save", "load"), (100, 100_000)):
        targets = (1,) if output == "text" else ()
        table = partial(regression, leaves, 10)
        yield _row(f"export-{output}-{leaves}", targets, matches.export, table, output=output)


def _scale() -> Iterator[Workload]:
    row = partial(_row, targets=(1,), match=matches.fit_memory)
    yield row("memory-gini", table=continuous)
    yield row("memory-squared", table=regression)
    yield row("memory-narrow", table=partial(continuous, MILLION, 6), max_depth=12)
    yield row("memory-narrow-full", table=partial(regression, 300_000, 6))
    yield row("memory-10-values", table=partial(data.few_valued, 10, 2))
    yield row("memory-1000-classes", table=partial(continuous, classes=1_000), max_depth=8)
    yield row("memory-sqrt-nan", table=data.with_gaps, max_features="sqrt")
    sparse = partial(data.mostly_zero, 30_000, 50_000, 0.0005)
    yield row("memory-sparse", table=sparse, limit=300 * MILLION)
    yield row("memory-predict", match=matches.predict_memory, table=continuous, rows=2 * MILLION)
    for task, classes in TASKS.items():
        table = partial(continuous, MILLION, classes=classes)
        yield _row(f"scaling-{task}", (1 / 15,), matches.fit_ten_times_the_rows, table, max_depth=8)
    yield row("huge", table=partial(continuous, 10 * MILLION), opt_in=True)


WORKLOADS = [
    *_continuous(),
    *_shapes(),
    *_options(),
    *_pruning(),
    *_predicting(),
    *_exports(),
    *_scale(),
]
