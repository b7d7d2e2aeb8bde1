"""The immutable state that the window displays and a lesson stores, and its commands. No Qt."""
