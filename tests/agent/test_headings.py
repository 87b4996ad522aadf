import pandas as pd

from data_agent import Conversation
from data_agent.core.plan import Plan


def test_an_edited_answer_is_headed_by_what_it_now_computes():
    chat = Conversation(pd.DataFrame({"region": ["North", "South"], "revenue": [10.0, 32.0]}))
    first = chat.ask("total revenue for North")
    changed = first.plan.model_dump_json().replace('"value":"North"', '"value":"South"')
    edited = chat.edit(first.id, Plan.model_validate_json(changed))
    assert (edited.table.rows, edited.heading) == ([[32]], "Total revenue where region is South")
    assert "for North" not in edited.report("html").decode()
    assert chat.undo(first.id).heading == "total revenue for North"
