"""A period's winner and loser among the segments."""

import math

from data_agent.analysis.periods.breakdown import (
    contribution_table,
    segment_labels,
)
from data_agent.analysis.periods.contributions import (
    Driver,
    PeriodComparison,
    segment_of,
)
from data_agent.analysis.study.metric import direction
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.core.chart import Series
from data_agent.core.results import Finding
from data_agent.language import say
from data_agent.tables.query.conditions import segment_filters

_DRAWN = 12
_PAIR_MARGIN = 1.3  # among so many pairs, one will beat the best single segment a little by chance


def movers(comparison: PeriodComparison) -> list[Finding]:
    """The segments that gained most and lost most, or that lagged most where none lost."""
    drivers = []
    for name in comparison.columns[:4]:
        table = comparison.by([name])
        table = table.dropna() if comparison.is_mean else table.fillna(0)
        labelled = (row for row in table.itertuples() if len(table) > 1)
        drivers += [Driver(segment_of([name], key), *map(float, figures)) for key, *figures in labelled]
    drivers = [driver for driver in drivers if None not in driver.segment.values()]
    if not drivers:
        return []
    found = []
    for sign, side in ((1, "ahead"), (-1, "behind")):
        driver = (max if sign > 0 else min)(drivers, key=lambda found: found.excess)
        narrower = comparison.outlier(sign)
        if (
            narrower
            and narrower.excess * sign > _PAIR_MARGIN * abs(driver.excess)
            and not math.isnan(narrower.after - narrower.before)
        ):
            driver = narrower if None not in narrower.segment.values() else driver
        if driver.excess * sign > 1e-9 * abs(comparison.before):
            found.append(_mover_finding(comparison, driver, side))
    return found


def _mover_finding(comparison: PeriodComparison, driver: Driver, side: str) -> Finding:
    metric, language, columns = comparison.metric, comparison.metric.language, list(driver.segment)
    words = {
        "segment": metric.segment_name(driver.segment),
        "moved": metric.moved(driver.before, driver.after),
        **metric.pair(driver.before, driver.after),
        "gap": metric.show_gap(driver.excess),
    }
    table = comparison.by(columns)
    changes = (table["after"] - table["before"]).dropna() if comparison.is_mean else table["contribution"]
    changes = changes.sort_values(ascending=False)
    changes = (
        changes.iloc[[*range(_DRAWN // 2), *range(-_DRAWN // 2, 0)]] if len(changes) > _DRAWN else changes
    )
    names = segment_labels(columns, changes.index, language)
    title = metric.say(f"performance.title_{side}", **words)
    by = " × ".join(map(metric.called, columns))
    return Finding(
        kind="change",
        title=title,
        text=metric.say(f"performance.{side}", **words),
        facts={"direction": direction(driver.after - driver.before), "segment": dict(driver.segment)}
        | {"before": driver.before, "after": driver.after, "columns": metric.columns},
        weight=min(abs(driver.excess / (comparison.after or driver.excess)), 1),
        chart=metric.chart(
            "bar",
            metric.say("change.chart", columns=by, **comparison.words),
            [Series(x=[*names], y=changes.tolist())],
            columns,
            y_label=say("change.change", language),
            note=say("performance.extremes", language) if len(table) > len(changes) else "",
        ),
        evidence=contribution_table(comparison, columns, limit=6),
        method=say("performance.method", language),
        recommendation=metric.say(f"performance.advice_{side}", **words),
        rows=rows_query([*segment_filters(driver.segment), metric.during(comparison.now)]),
    )
