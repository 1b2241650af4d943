"""What the package raises."""


class Error(RuntimeError):
    """A pipeline failed, or a buffer or folder holds no readable crops."""


class PipelineWarning(UserWarning):
    """An element posted a warning, and the pipeline goes on."""
