"""The name under which pickles of tensors find their constructor."""

from thnn._tensors.protocols import rebuild as rebuild
