"""Fits the word vectors and the header model that ship in `data_agent/glossary/learned`."""

from pathlib import Path

import data_agent.glossary

LEARNED = Path(data_agent.glossary.__file__).with_name("learned")
