"""The commanders that every scenario can name."""

__all__: list[str] = []
