"""Answer an editor: check a document when it is opened or saved, and serve what was found."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

import derive
from derive.checking.cache import Cache, States
from derive.checking.many import survey
from derive.checking.single import Checked, Job, failure, text_job
from derive.documents.project import FORMATS
from derive.editor.findings import Findings
from derive.source import SourceError
from derive.verdicts import Fault

LANGUAGES = {"latex": "latex", "tex": "latex", "plaintex": "latex", "markdown": "markdown"}


class Server(LanguageServer):
    def __init__(self, seed: int) -> None:
        # Whole texts are sent, since pygls counts lines differently from editors when it applies a part.
        super().__init__("derive", derive.__version__, types.TextDocumentSyncKind.Full)
        self.seed = seed
        self.open: set[str] = set()
        self.findings: dict[str, Findings] = {}
        self.grounds: dict[str, tuple[Job, Checked]] = {}
        self.turn = asyncio.Lock()  # checks run in the order asked, so an old result never replaces a new

    async def check(self, uri: str) -> None:
        async with self.turn:
            if uri not in self.open:
                return
            document = self.workspace.get_text_document(uri)
            text = document.source
            file = to_fs_path(uri)
            path = Path(file) if file else None
            name = file or "untitled"
            is_known = path and path.suffix.lower() in FORMATS
            format = None if is_known else LANGUAGES.get(document.language_id or "")
            try:
                job = text_job(text, format, name=name, seed=self.seed, path=path)
                checked = (await asyncio.to_thread(survey, [job], cache=Cache())).results[0]
                self.grounds[uri] = (job, checked)
            except SourceError as error:
                checked = Checked(failure(name, error))
            if uri not in self.open:
                self.grounds.pop(uri, None)
                return
            report = checked.report
            steps = tuple(replace(s, file=os.path.basename(name)) for s in report.steps if s.file == name)
            faults = tuple(
                fault if fault.file == name else Fault(name, str(fault)) for fault in report.faults
            )
            self.findings[uri] = Findings(steps, faults, text, self.workspace.position_codec)
            self.publish(uri, self.current(uri))

    def current(self, uri: str) -> Findings | None:
        found = self.findings.get(uri)
        return found and found.following(self.workspace.get_text_document(uri).source)

    def publish(self, uri: str, findings: Findings | None) -> None:
        diagnostics = findings.diagnostics() if findings else []
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))


async def opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    uri = params.text_document.uri
    if not uri.lower().endswith(".ipynb"):  # steps are placed within cells, and this text is JSON
        ls.open.add(uri)
        await ls.check(uri)


async def saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    """The saved file may hold the macros of other open documents."""
    await ls.check(params.text_document.uri)
    states = States()
    for uri, (job, checked) in list(ls.grounds.items()):
        if not states.stand(job.project, checked.consulted):
            await ls.check(uri)


def closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.open.discard(params.text_document.uri)
    ls.findings.pop(params.text_document.uri, None)
    ls.grounds.pop(params.text_document.uri, None)
    ls.publish(params.text_document.uri, None)


def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    abilities = ls.client_capabilities.text_document
    formats = abilities and abilities.hover and abilities.hover.content_format
    findings = ls.current(params.text_document.uri)
    return findings.hover(params.position, types.MarkupKind.Markdown in (formats or ())) if findings else None


def quick_fixes(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    findings = ls.current(params.text_document.uri)
    return list(findings.quick_fixes(params.text_document.uri, params.range)) if findings else []


def serve(seed: int) -> None:
    server = Server(seed)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(opened)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(closed)
    server.feature(types.TEXT_DOCUMENT_HOVER)(hover)
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(quick_fixes)
    server.start_io()
