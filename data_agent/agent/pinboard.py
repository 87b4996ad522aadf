"""The report that a conversation builds from pinned answers."""

from data_agent.agent.analysis import check_report_format
from data_agent.agent.contents import Contents
from data_agent.agent.index import Pin, PinnedReport
from data_agent.core.errors import DataAgentError


class Pinboard:
    """The part of `Conversation` that pins answers."""

    _contents: Contents

    @property
    def pins(self) -> list[Pin]:
        return self._contents.index.pins

    @property
    def unpinned(self) -> list[Pin]:
        """Answers that were taken out of the report, the latest last."""
        return self._contents.index.unpinned

    def pin(self, turn_id: str, note: str | None = None) -> None:
        """Add an answer to the report, or change its note. Without one, it keeps the note that it had."""
        if note is None:
            note = next((pin.note for pin in (*self.pins, *self.unpinned) if pin.turn == turn_id), "")
        pins = {pin.turn: pin for pin in self.pins} | {
            turn_id: Pin(turn=self._contents.turn(turn_id).id, note=note)
        }
        unpinned = [pin for pin in self.unpinned if pin.turn != turn_id]
        self._contents.change(pins=list(pins.values()), unpinned=unpinned)

    def unpin(self, turn_id: str) -> None:
        removed = [pin for pin in self.pins if pin.turn == turn_id]
        kept = [pin for pin in self.pins if pin not in removed]
        self._contents.change(pins=kept, unpinned=[*self.unpinned, *removed])

    @property
    def earlier_report(self) -> PinnedReport | None:
        return self._contents.index.earlier_report

    def replace_report(self, report: PinnedReport) -> None:
        """The report that was there becomes `earlier_report`. Its notes stay with their answers."""
        earlier = PinnedReport(title=self.report_title, pins=self.pins) if self.pins else None
        pinned = {pin.turn for pin in report.pins}
        self._contents.change(
            pins=report.pins,
            report_title=report.title,
            earlier_report=earlier,
            unpinned=[pin for pin in (*self.pins, *self.unpinned) if pin.turn not in pinned],
        )

    def move_pin(self, turn_id: str, position: int) -> None:
        pins = [pin for pin in self.pins if pin.turn != turn_id]
        at = max(position, 0)
        self._contents.change(
            pins=[*pins[:at], *(pin for pin in self.pins if pin.turn == turn_id), *pins[at:]]
        )

    def report(self, format: str = "pdf") -> bytes:
        """The pinned answers, in their order and with their notes, as pdf, html or docx."""
        from data_agent.report import build, write

        pinned = [(self._contents.turn(pin.turn), pin.note) for pin in self.pins]
        pins = [
            build.PinnedAnswer(one.plan, one.results, one.dataset(), note) for one, note in pinned if one.plan
        ]
        if not pins:
            raise DataAgentError("agent.nothing_pinned")
        check_report_format(format)
        document = build.build_pinned(pins, pins[0].plan.language, self.report_title)
        return write.render(document, format)  # type: ignore[arg-type]

    @property
    def report_title(self) -> str:
        return self._contents.index.report_title

    @report_title.setter
    def report_title(self, title: str) -> None:
        self._contents.change(report_title=title.strip())
