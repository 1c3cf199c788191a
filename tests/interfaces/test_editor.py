"""`derive lsp`, as a process, through pygls's client."""

import asyncio
from contextlib import asynccontextmanager

import pytest

clients = pytest.importorskip("pygls.lsp.client")
types = pytest.importorskip("lsprotocol.types")

WRONG = "$(x+y)^2 = x^2 + 3xy + y^2$"


class Editor(clients.LanguageClient):
    def __init__(self):
        super().__init__("test", "1")
        self.published = asyncio.Queue()
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.published.put_nowait(params)
        )

    async def diagnostics(self, uri):
        params = await self.published.get()
        assert params.uri == uri
        return list(params.diagnostics)

    async def open(self, uri, text, language="markdown"):
        item = types.TextDocumentItem(uri, language, 1, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self.diagnostics(uri)

    def type(self, uri, text):
        document = types.VersionedTextDocumentIdentifier(version=2, uri=uri)
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    async def save(self, uri):
        self.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri)))
        return await self.diagnostics(uri)

    async def hover(self, uri, line, character):
        params = types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(line, character))
        return await self.text_document_hover_async(params)

    async def edits(self, uri, line):
        document, context = types.TextDocumentIdentifier(uri), types.CodeActionContext([])
        params = types.CodeActionParams(document, span(line, 0, 0), context)
        actions = await self.text_document_code_action_async(params)
        return [edit for action in actions for edit in action.edit.changes[uri]]


def span(line, start, end):
    return types.Range(types.Position(line, start), types.Position(line, end))


@asynccontextmanager
async def editing(markup):
    async with asyncio.timeout(40):
        editor = Editor()
        await editor.start_io("derive", "lsp")
        hover = types.HoverClientCapabilities(content_format=[markup])
        abilities = types.ClientCapabilities(text_document=types.TextDocumentClientCapabilities(hover=hover))
        try:
            editor.abilities = (await editor.initialize_async(types.InitializeParams(abilities))).capabilities
            editor.initialized(types.InitializedParams())
            yield editor
        finally:
            await editor.shutdown_async(None)
            editor.exit(None)
            await editor.stop()


def test_open_hover_fix_and_save(project):
    uri = (project / "my notes.md").as_uri()
    text = f"A form feed\x0c here\r\n\r\n𝑥 {WRONG} and $2(u+1) = 2u + 2$\r\n"  # 𝑥 is two units of UTF-16

    async def session():
        async with editing(types.MarkupKind.Markdown) as editor:
            assert editor.abilities.text_document_sync.save
            (slip,) = await editor.open(uri, text)
            assert (slip.range, slip.severity, slip.code) == (span(2, 12, 13), 1, "refuted")
            assert "the left side is" in slip.message
            assert "**refuted**" in (await editor.hover(uri, 2, 5)).contents.value
            assert "read as $2" in (await editor.hover(uri, 2, 44)).contents.value
            assert await editor.hover(uri, 0, 0) is None
            assert await editor.edits(uri, 2) == [types.TextEdit(span(2, 20, 21), "2")]

            editor.type(uri, "New line\r\n" + text)
            assert await editor.edits(uri, 2) == []
            assert await editor.edits(uri, 3) == [types.TextEdit(span(3, 20, 21), "2")]
            editor.type(uri, text.replace("3xy", "2xy"))
            assert await editor.edits(uri, 2) == []  # an edit is never offered for text that has changed
            assert await editor.save(uri) == []

    asyncio.run(session())


def test_macros_faults_unsaved_buffers_and_closing(project, write):
    macros = write("macros.tex", r"\def\k{2}").absolute().as_uri()
    write("odd/pyproject.toml", "[tool.derive]\nmacro = 1")
    uri = (project / "a.tex").as_uri()

    async def session():
        async with editing(types.MarkupKind.PlainText) as editor:
            assert await editor.open(uri, r"\input{macros} $(x+1)^2 = x^2 + \k x + 1$", "latex") == []
            assert await editor.open(macros, r"\def\k{2}", "latex") == []
            write("macros.tex", r"\def\k{3}")
            assert await editor.save(macros) == []
            assert [found.code for found in await editor.diagnostics(uri)] == ["refuted"]
            assert (await editor.hover(uri, 0, 24)).contents.kind == types.MarkupKind.PlainText

            (fault,) = await editor.open((project / "odd/a.md").as_uri(), WRONG)
            assert "no setting `macro`" in fault.message
            assert len(await editor.open("untitled:1", f"% {WRONG}\n{WRONG}", "latex")) == 1
            editor.text_document_did_close(
                types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
            )
            assert await editor.diagnostics(uri) == []

    asyncio.run(session())
