"""Check text, files and folders. The engine is imported only once there is something to judge."""

from derive.checking.many import check
from derive.checking.single import check_file, check_step, check_text

__all__ = ["check", "check_file", "check_step", "check_text"]
