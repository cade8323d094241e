"""pylance's name for the error of a commit that conflicts with another."""

from wimble.errors import ConflictError as CommitConflictError

__all__ = ["CommitConflictError"]
