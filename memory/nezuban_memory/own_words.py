"""Checks text that the person gives in place of a model's."""

from nezuban_memory.errors import BadInputError
from nezuban_memory.masking import mask


def own_words(text: str, what: str, longest: int) -> str:
    plain = text.lstrip("\ufeff").replace("\r\n", "\n").strip().encode(errors="replace").decode()
    if not plain:
        raise BadInputError(f"cannot keep an empty {what}. Give it some text.").coded(
            "required", field="text"
        )
    if len(plain) > longest:
        raise BadInputError(
            f"cannot keep a {what} of {len(plain):,} characters. Shorten it to {longest:,}."
        ).coded("too_long", field="text", size=len(plain), most=longest)
    return mask(plain)
