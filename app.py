"""The dashboard: `streamlit run app.py`."""

from data_agent.ui.page import main

main()
