"""A checked text's steps as diagnostics, hovers and quick fixes, at their places in the text as it is now."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from lsprotocol import types
from pygls.workspace import PositionCodec

from derive.reports.notebook import step_markdown
from derive.reports.wording import harmless, message
from derive.splicing import LINE_END, is_clean, replacement
from derive.verdicts import Fault, Step, Verdict

SEVERITIES = {
    Verdict.REFUTED: types.DiagnosticSeverity.Error,
    Verdict.OPEN: types.DiagnosticSeverity.Hint,
    Verdict.UNREAD: types.DiagnosticSeverity.Hint,
}
SIGN = re.compile(r"\\[a-zA-Z]+|:=|=:|.?")


@dataclass(frozen=True)
class Findings:
    steps: tuple[Step, ...]
    faults: tuple[Fault, ...]
    text: str  # as the editor holds it
    codec: PositionCodec

    @cached_property
    def lines(self) -> list[str]:
        """pygls would also break lines at a form feed, and editors do not."""
        return LINE_END.split(self.text)

    def following(self, text: str) -> Findings:
        """The steps whose lines have not been edited, where those lines have moved to."""
        if text == self.text:
            return self
        now = replace(self, text=text)
        blocks = SequenceMatcher(None, self.lines, now.lines).get_matching_blocks()
        moved = {old + k + 1: new + k + 1 for old, new, size in blocks for k in range(size)}
        return replace(now, steps=tuple(_moved(step, moved) for step in self.steps if step.line in moved))

    def diagnostics(self) -> list[types.Diagnostic]:
        found = [self._diagnostic(step) for step in self.steps if step.verdict in SEVERITIES]
        for fault in self.faults:
            where = re.match(r"(?:before )?line (\d+):", fault.message)
            line = min(int(where[1]), len(self.lines)) if where else 1
            whole = self._range(line, 1, len(self.lines[line - 1]) + 1)
            severity = types.DiagnosticSeverity.Warning
            found.append(types.Diagnostic(whole, harmless(fault.message), severity, source="derive"))
        return found

    def hover(self, position: types.Position, markdown: bool) -> types.Hover | None:
        """The step whose sign is nearest on the line."""
        signs = [(self._sign(step), step) for step in self.steps if step.line == position.line + 1]
        if not signs:
            return None
        at = position.character
        sign, step = min(
            signs, key=lambda pair: max(pair[0].start.character - at, at + 1 - pair[0].end.character)
        )
        if markdown:
            return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, step_markdown(step)), sign)
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, message(step)), sign)

    def quick_fixes(self, uri: str, chosen: types.Range) -> Iterator[types.CodeAction]:
        lines = range(chosen.start.line + 1, chosen.end.line + 2)
        for step in self.steps:
            edit = step.repair and step.repair.edit
            if step.repair and edit and is_clean(edit) and (step.line in lines or edit.line in lines):
                new = replacement(edit, self.lines[edit.line - 1].removeprefix("\ufeff"))
                change = types.TextEdit(self._range(edit.line, edit.column, edit.end_column), new)
                yield types.CodeAction(
                    harmless(
                        f"Replace `{edit.old}` with `{edit.new}`" if edit.new else f"Remove `{edit.old}`"
                    ),
                    types.CodeActionKind.QuickFix,
                    diagnostics=[self._diagnostic(step)],
                    is_preferred=step.repair.unique,
                    edit=types.WorkspaceEdit(changes={uri: [change]}),
                )

    def _diagnostic(self, step: Step) -> types.Diagnostic:
        severity = SEVERITIES[step.verdict]
        return types.Diagnostic(
            self._sign(step), message(step), severity, step.verdict.value, source="derive"
        )

    def _sign(self, step: Step) -> types.Range:
        sign = SIGN.match(step.excerpt, step.column - 1)
        return self._range(step.line, step.column, sign.end() + 1 if sign else step.column)

    def _range(self, line: int, column: int, end_column: int) -> types.Range:
        text = self.lines[line - 1]
        mark = line == 1 and text.startswith("\ufeff")  # the engine does not count it
        units = (self.codec.client_num_units(text[: at - 1 + mark]) for at in (column, end_column))
        return types.Range(*(types.Position(line - 1, count) for count in units))


def _moved(step: Step, moved: dict[int, int]) -> Step:
    repair = step.repair
    if repair and repair.edit:
        line = moved.get(repair.edit.line)
        repair = replace(repair, edit=replace(repair.edit, line=line, end_line=line) if line else None)
    return replace(step, line=moved[step.line], repair=repair)
