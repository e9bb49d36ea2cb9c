"""The package's exceptions and warnings."""


class Error(Exception):
    """gputrace could not do what was asked. The message says why."""


class NotRecordingError(Error):
    """This process has no recorder. The message gives the command that loads it."""


class IncompleteTraceWarning(UserWarning):
    """The trace lacks something, so a result may be wrong."""
