"""The note on ids that have no vector."""


def unknown_ids_note(unknown: list[str], ids: int) -> str:
    return (
        f"{len(unknown):,} of {ids:,} ids are unknown to the vectors, and get zeros "
        f"(the first is {unknown[0]!r})."
    )
