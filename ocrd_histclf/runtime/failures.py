"""What went wrong with single pages or documents, while the others went on."""

import errno
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ocrd_histclf.api import HistclfError, ModelError, PluginError
from ocrd_histclf.domain import PageSource

T = TypeVar("T")

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


@dataclass(frozen=True)
class Failure:
    cause: str

    def about(self, subject: object) -> "Failure":
        """This failure with its file or page named, unless it names it already."""
        if isinstance(subject, PageSource):
            if subject.frame is not None:
                return Failure(f"{subject.path}, page {subject.frame + 1}: {self.cause}")
            subject = subject.url or subject.path
        return self if str(subject) in self.cause else Failure(f"{subject}: {self.cause}")


def attempt(action: Callable[..., T], *arguments: Any) -> T | Failure:
    """The action's result or its failure. What would fail for every page (a bad model, a full disk) is raised."""
    try:
        return action(*arguments)
    except (ModelError, PluginError):
        raise
    except (HistclfError, OSError) as error:
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")
