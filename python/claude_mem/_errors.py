class Error(Exception):
    """The base of this package's exceptions. Its message names the cause and a next step."""


class InvalidError(Error, ValueError):
    """An argument or a setting cannot be used as it is."""


class NotFoundError(Error, LookupError):
    """No memory of this user has the id."""


class BusyError(Error):
    """Another process kept the store locked. Try again."""


class StoreError(Error):
    """The store cannot be read or written, is of a newer format, or is encrypted and its key is not at hand."""


class ModelError(Error):
    """The model could not be fetched, or is damaged."""
