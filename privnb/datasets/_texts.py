"""Generated messages to a help desk, as training text."""

from privnb._checks import check_count, check_seed

_OPENINGS = ("", "", "hello, ", "hi, ", "good morning, ")
_REQUESTS = (
    "my order {number} has not arrived",
    "please cancel order {number}",
    "the {item} in order {number} is broken",
    "can I return the {item} from order {number}",
    "I was charged twice for order {number}",
    "my ticket is {number} and nobody has replied",
    "my invoice is {number}, please send a copy",
    "the reference is {number} for the {item}",
)
_ITEMS = ("kettle", "lamp", "chair", "blanket", "radio", "mirror", "toaster", "clock")
_CLOSINGS = ("", "", ", thanks", ", thank you", ", please help")


def messages(n: int = 1000, *, seed: int | None = None) -> list[str]:
    """Generate ``n`` short messages to an invented shop, for ``privnb.memorization``.

    They are put together from a few phrases, so they are far easier to predict than real text.

    Parameters
    ----------
    n, seed
        How many messages, and a seed to get the same again.

    Returns
    -------
    list of str
        Each has a random six-digit number, among which a planted code can hide.

    Examples
    --------
    >>> texts = messages(100, seed=1)
    >>> len(texts), max(map(len, texts)) < 80
    (100, True)
    """
    n, rng = check_count(n, "n"), check_seed(seed)
    parts = [rng.choice(each, n).tolist() for each in (_OPENINGS, _REQUESTS, _ITEMS, _CLOSINGS)]
    return [
        opening + request.format(number=f"{number:06}", item=item) + closing
        for number, opening, request, item, closing in zip(
            rng.integers(10**6, size=n).tolist(), *parts, strict=True
        )
    ]
