"""The date and time."""

from datetime import datetime, timedelta

from pydantic import Field

from data_agent.core.results import Outcome, Table
from data_agent.core.spec import Spec
from data_agent.language import say
from data_agent.language.formats import format_period
from data_agent.tools.context import ToolContext


class Arguments(Spec):
    """Tell the date, weekday and time on this machine's clock. Says nothing about the data's dates."""

    days_ahead: int = Field(0, ge=-36_500, le=36_500, description="1 for tomorrow, -1 for yesterday.")


def run(args: Arguments, context: ToolContext) -> Outcome:
    language = context.language
    time = (datetime.now() + timedelta(days=args.days_ahead)).astimezone().replace(microsecond=0)
    offset = f"{time:%z}"
    answer = say(
        "clock.other_day" if args.days_ahead else "clock.now",
        language,
        weekday=say("query.names_weekday", language).split("|")[time.weekday()],
        day=format_period(time.date(), "day", language),
        time=time,
        zone=f"UTC{offset[:3]}:{offset[3:]}",
    )
    name = say("clock.time", language)
    return Outcome(
        summary=answer,
        answer=answer,
        understood_as=say("clock.asked", language),
        table=Table(columns=[name], rows=[[time.isoformat()]], styles={name: "time"}),
        facts={"time": time.isoformat()},
    )
