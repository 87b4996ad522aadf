import pytest
from streamlit.testing.v1 import AppTest

from data_agent.tools.registry import TOOL_NAMES


def every_form(tool, language):
    """The tool's form empty, and then with each of its fields added in turn."""
    import streamlit as st

    from data_agent.tools.registry import get_tool
    from data_agent.ui import forms

    st.session_state.language = language
    model = get_tool(tool).arguments
    schema = model.model_json_schema()
    form = forms._Form(schema.get("$defs", {}), ["revenue"])
    forms.edit(model, {}, "empty", ["revenue"])
    filled = {name: form.blank(field) for name, field in schema["properties"].items()}
    st.session_state.kept = forms.edit(model, filled, "filled", ["revenue"]).keys() == filled.keys()


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("tool", TOOL_NAMES)
def test_every_tool_has_a_form_that_holds_all_its_fields(tool, language):
    app = AppTest.from_function(every_form, args=(tool, language)).run(timeout=60)
    assert not app.exception
    assert app.session_state.kept
