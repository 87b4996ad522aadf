"""End a model's turn. The plan keeps only what the answer rests on, to be edited and replayed."""

from data_agent.agent.turn import answer_ids
from data_agent.agent.turn_context import Run
from data_agent.core.plan import PREPARING_TOOLS
from data_agent.planning.model.grounding.reply import Grounded
from data_agent.planning.model.schemas import RUN_DRAFT
from data_agent.planning.structure import last_steps, upstream
from data_agent.tools.registry import get_tool


def finish(run: Run, reply: Grounded) -> None:
    plan, results, dialogue = run.inputs.plan, run.analysis.results, run.turn.dialogue
    assert dialogue is not None
    made = [one.id for one in results if get_tool(one.tool).sends or (one.outcome and one.outcome.files)]
    answer_from = list(dict.fromkeys([*(reply.cited or answering_steps(run)), *made]))
    own = [
        one.outcome.answer
        for one in results
        if one.outcome and one.id in answer_from and one.id not in reply.cited
    ]
    calls = [call for made in dialogue.rounds for call in made.calls]
    # What the draft says of its own answer does not hold for an answer that the model went on to get.
    if dialogue.draft and any(
        call.name == RUN_DRAFT and set(call.steps) & set(answer_from) for call in calls
    ):
        plan = plan.model_copy(update=dialogue.draft.model_dump(include={"reply", "closing", "terms"}))
    sums_up = dialogue.seen and any(
        one.outcome and one.outcome.findings for one in results if one.id in reply.cited
    )
    ending = {"finished": True, "citations": reply.citations, "commentary": reply.text if sums_up else ""}
    run.update(
        dialogue=dialogue.model_copy(update=ending),
        plan=plan.model_copy(update={"steps": upstream(plan, answer_from), "answer_from": answer_from}),
        reply="\n\n".join(filter(None, [reply.text, *own])) if reply.text else "",
    )


def answering_steps(run: Run) -> list[str]:
    """The steps of the last round that had any, less those that only fed others."""
    plan, dialogue = run.inputs.plan, run.turn.dialogue
    assert dialogue is not None
    draft, chosen = dialogue.draft, []
    rounds = (made.calls for made in reversed(dialogue.rounds) if any(call.steps for call in made.calls))
    for call in next(rounds, []):
        if call.name == RUN_DRAFT and draft and call.steps:
            renamed = dict(zip((step.id for step in draft.steps), call.steps, strict=True))
            chosen += [renamed[step_id] for step_id in answer_ids(draft)]
        else:
            chosen += call.steps
    tools, ends = {step.id: step.tool for step in plan.steps}, last_steps(plan)
    return [step_id for step_id in chosen if step_id in ends or tools[step_id] not in PREPARING_TOOLS] or ends
