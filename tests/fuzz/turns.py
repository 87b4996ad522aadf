"""For the targets that run whole turns, where the graph catches a fault and words it as a failed step."""

import json
import logging

from data_agent.core.settings import Settings

# Not read from the environment, so that no model, search, download or mail server is ever called.
SETTINGS = Settings(allow_urls=False)


class _Faults(logging.Handler):
    def __init__(self):
        super().__init__(logging.ERROR)
        self.errors = []

    def emit(self, record):
        self.errors.append(record.exc_info[1])


_faults = _Faults()
logging.getLogger("data_agent").addHandler(_faults)


def finish(analysis):
    """Wait for a turn, and raise whatever it met that was not a DataAgentError."""
    while not analysis.wait(1):  # in short spells, since only this thread can hear of a hang
        pass
    errors, _faults.errors = _faults.errors, []
    if errors:
        raise errors[0]
    json.dumps(analysis.to_dict(), allow_nan=False, ensure_ascii=False).encode()
