"""Write a file so that it holds either all of its old bytes or all of the new."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def save(path: Path, data: bytes, durable: bool = True) -> None:
    """A link stays a link, and permissions stay. `durable` waits until the bytes are on the disk."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".derive-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                owner = target.stat()
                with suppress(OSError, AttributeError):  # only root can give a file away, and not on Windows
                    os.chown(draft, owner.st_uid, owner.st_gid)
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
