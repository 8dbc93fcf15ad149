"""Options such as COLUMN=0:100."""

from ..errors import InputError

Ends = tuple[float | None, float | None]


def named_range(text: str, option: str) -> tuple[str, Ends]:
    """The name may be empty."""
    name, _, ends = text.rpartition("=")
    try:
        low, high = (float(end) if end.strip() else None for end in ends.split(":"))
    except ValueError:
        raise InputError(
            f"{option} must be like COLUMN=0:100, COLUMN=0: or COLUMN=:100, not {text!r}"
        ) from None
    return name, (low, high)
