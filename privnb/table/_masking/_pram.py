"""``pram``: change categories at random, keeping their shares."""


def pram() -> None:
    """Change categories at random, keeping their shares."""
    raise NotImplementedError
