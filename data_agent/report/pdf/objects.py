"""Objects that others in a PDF point to."""

from pydyf import PDF, Object


def added(pdf: PDF, one: Object) -> bytes:
    """Its reference, which it has only once it is in the file."""
    pdf.add_object(one)
    return one.reference
